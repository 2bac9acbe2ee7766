import type { KubeClient, Listing, Scope } from '../kube/client.js';
import { scopeKey } from '../model/object.js';

interface EarlyList {
  readonly listing: Promise<Listing>;
  /** How many objects have come so far, and who hears of more. */
  readonly progress: { count: number; onPage?: (count: number) => void };
}

/** Lists that were started before a scan asked for them. Each is given out once. */
export class EarlyLists {
  private readonly lists = new Map<string, EarlyList>();

  constructor(
    private readonly client: KubeClient,
    private readonly keyOf: (scope: Scope) => string = scopeKey,
  ) {}

  start(scope: Scope): void {
    const progress: EarlyList['progress'] = { count: 0 };
    const listing = this.client.list(scope, (count) => {
      progress.count += count;
      progress.onPage?.(count);
    });
    // A failure counts only if a scan asks for this list.
    listing.catch(() => {});
    this.lists.set(this.keyOf(scope), { listing, progress });
  }

  /** It leaves the list for the scan. */
  peek(scope: Scope): Promise<Listing> | undefined {
    return this.lists.get(this.keyOf(scope))?.listing;
  }

  take(scope: Scope, onPage: (count: number) => void): Promise<Listing> | undefined {
    const list = this.lists.get(this.keyOf(scope));
    if (!list) return undefined;
    this.lists.delete(this.keyOf(scope));
    list.progress.onPage = onPage;
    onPage(list.progress.count);
    return list.listing;
  }

  forget(): void {
    this.lists.clear();
  }
}
