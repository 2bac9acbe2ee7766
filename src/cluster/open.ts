// Discovers a cluster's types. The types of the last run say which reads to start meanwhile, and decide nothing else.
import type { KubeClient } from '../kube/client.js';
import type { Clock } from '../model/clock.js';
import type { ResourceType } from '../model/object.js';
import { clusterOf, type Cluster, type ClusterListener, type Connection } from './cluster.js';
import { EarlyLists } from './early-lists.js';

/** How an operation begins. It gets a cluster that never answers, so it runs only as far as its first requests. */
export type Rehearsal = (cluster: Cluster) => Promise<unknown>;

interface LastRun {
  readonly types: readonly ResourceType[];
  readonly multiplexes: boolean;
}

const READS = ['get', 'listWhole', 'may', 'whoAmI'] as const;
type Read = (...args: unknown[]) => Promise<unknown>;

/** Answers that have waited longer for a slow discovery would make the plan older than it need be. */
const LONGEST_WAIT_MS = 500;

const NOBODY: ClusterListener = { scanning() {}, planning() {} };
const unanswered = (): Promise<never> => new Promise(() => {});

export async function openCluster(
  connection: Omit<Connection, 'discovery' | 'readSince'>,
  listener: ClusterListener,
  rehearsal?: Rehearsal,
): Promise<Cluster> {
  const { client, clock, cache } = connection;
  const discovering = client.discover();
  const last = rehearsal && (cache?.read('server') as LastRun | undefined);
  const headStart = new HeadStart(client, clock);
  let readSince: number | undefined;
  if (last) {
    // The protocol decides how many lists may be in flight.
    await Promise.race([client.connected(last), discovering]);
    readSince = clock.now();
    const discovery = { types: last.types, failed: [], served: new Set<string>() };
    const rehearsed = {
      ...connection,
      client: headStart.rehearsing(),
      cache: undefined,
      discovery,
      readSince,
    };
    rehearsal(clusterOf(rehearsed, NOBODY)).catch(() => {});
  }
  const discovery = await discovering.finally(() => headStart.stopSending());
  cache?.write('server', { types: discovery.types, multiplexes: client.multiplexes() } satisfies LastRun);
  if (clock.now() - headStart.answeredAt > LONGEST_WAIT_MS) {
    headStart.forget();
    readSince = undefined;
  }
  // The operation makes its first requests in this turn. A later one has to get a newer answer.
  if (last) clock.at(clock.now(), () => headStart.forget());
  const opened = { ...connection, discovery, readSince: readSince ?? clock.now() };
  return clusterOf(last ? { ...opened, client: headStart.answering() } : opened, listener);
}

/** Reads that were sent in a rehearsal. Each answers one later request, if that is the same in every detail. */
class HeadStart {
  private readonly lists: EarlyLists;
  private readonly reads = new Map<string, Promise<unknown>>();
  private isSending = true;
  /** When the first answer came. */
  answeredAt = Infinity;

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
  ) {
    this.lists = new EarlyLists(client, JSON.stringify);
  }

  /** It sends nothing but reads. */
  rehearsing(): KubeClient {
    const { client, lists, reads } = this;
    const noteAnswer = (): void => void (this.answeredAt = Math.min(this.answeredAt, this.clock.now()));
    const methods = Object.keys(client).filter((name) => !['cluster', 'now'].includes(name));
    const sending = (send: () => void): Promise<never> => (this.isSending && send(), unanswered());
    return {
      ...client,
      ...Object.fromEntries(methods.map((name) => [name, unanswered])),
      ...this.eachRead((key, read) =>
        sending(() => {
          // A failure counts only for the request that this answers.
          if (!reads.has(key)) reads.set(key, read()).get(key)!.then(noteAnswer, noteAnswer);
        }),
      ),
      list: (query) => sending(() => lists.start(query)),
    };
  }

  answering(): KubeClient {
    const { client, lists, reads } = this;
    return {
      ...client,
      ...this.eachRead((key, read) => {
        const sent = reads.get(key);
        reads.delete(key);
        return sent ?? read();
      }),
      list: (query, onPage = () => {}) => lists.take(query, onPage) ?? client.list(query, onPage),
    };
  }

  stopSending(): void {
    this.isSending = false;
  }

  forget(): void {
    this.lists.forget();
    this.reads.clear();
  }

  private eachRead(handle: (key: string, read: () => Promise<unknown>) => Promise<unknown>): object {
    const wrap =
      (name: (typeof READS)[number]): Read =>
      (...args) =>
        handle(JSON.stringify([name, args]), () => (this.client[name] as Read)(...args));
    return Object.fromEntries(READS.map((name) => [name, wrap(name)]));
  }
}
