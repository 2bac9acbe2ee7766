import type { KubeClient, Listing, Scope } from '../kube/client.js';
import { scopeKey } from '../model/object.js';

interface EarlyList {
  readonly listing: Promise<Listing>;
  /** How many objects have come so far. */
  count: number;
  onPage?: (count: number) => void;
}

/** Lists that were started before a scan asked for them. Each is given out once. */
export class EarlyLists {
  private readonly lists = new Map<string, EarlyList>();

  constructor(private readonly client: KubeClient) {}

  start(scope: Scope): void {
    const onPage = (count: number): void => {
      list.count += count;
      list.onPage?.(count);
    };
    const list: EarlyList = { listing: this.client.list(scope, onPage), count: 0 };
    // A failure counts only if a scan asks for this list.
    list.listing.catch(() => {});
    this.lists.set(scopeKey(scope), list);
  }

  take(scope: Scope, onPage: (count: number) => void): Promise<Listing> | undefined {
    const list = this.lists.get(scopeKey(scope));
    if (!list) return undefined;
    this.lists.delete(scopeKey(scope));
    list.onPage = onPage;
    onPage(list.count);
    return list.listing;
  }

  forget(): void {
    this.lists.clear();
  }
}
