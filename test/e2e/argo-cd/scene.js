// One copy of a scenario under the real Argo CD: its objects, and a record of what happens to them.
import { expect } from 'chai';
import {
  Application,
  ApplicationSet,
  AppProject,
  ARGO_NAMESPACE,
  commit,
  RESOURCES_FINALIZER,
  THIS_CLUSTER,
} from '../../support/argo-cd.js';
import { hookJob } from '../../support/helm.js';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  isMarked,
  Job,
  Namespace,
  Pod,
  ReplicaSet,
  Secret,
  sleep,
  waitFor,
} from '../../support/index.js';

const REFRESH = 'argocd.argoproj.io/refresh';

/** Argo CD does not compare a resource that the project forbids. */
export const hasForbidden = ({ status }) => status.resources?.some((one) => one.status === 'Unknown');

export const TYPES = [
  ...[Application, ApplicationSet, AppProject, Namespace, ClusterRole],
  ...[Deployment, ReplicaSet, Pod, Job, ConfigMap, Secret],
];

const HOOK = 'argocd.argoproj.io/hook';
/** A hook that ended at once would win every race. */
const HOOK_MS = 700;

/** Its Pod runs until `finishHooks` ends it. */
export function hook(name, event) {
  const job = hookJob(name, event, { phase: 'Running' });
  return { ...job, metadata: { name, annotations: { [HOOK]: event } } };
}

export function finishHooks(cluster) {
  return cluster.operator(Pod, async (pod, api) => {
    if (pod.metadata.annotations?.phase !== 'Running' || pod.status.phase !== 'Running') return;
    await sleep(HOOK_MS);
    const latest = await api.get(pod);
    if (latest && !isMarked(latest))
      await api.patch(pod, { metadata: { annotations: { phase: 'Succeeded' } } });
  });
}

const isHook = ({ metadata }) => metadata.annotations?.[HOOK] !== undefined;

/** `id` is in the name or the namespace of each of its objects. `order` is a recorder of `TYPES` that all scenes share. */
export class Scene {
  #changes = [];
  #read = 0;

  constructor(cluster, order, id) {
    Object.assign(this, { cluster, api: cluster.api, order, id });
  }

  /** An Application named ID-NAME that deploys these objects into the Namespace ID, and heals them. */
  async application(
    name,
    objects,
    { namespace = ARGO_NAMESPACE, finalizers = [RESOURCES_FINALIZER], ...more } = {},
  ) {
    const spec = {
      project: 'default',
      source: await commit(objects),
      destination: { server: THIS_CLUSTER, namespace: this.id },
      syncPolicy: { automated: { selfHeal: true, prune: true } },
      ...more.spec,
    };
    return Application(`${this.id}-${name}`, { namespace, finalizers, ...more, spec });
  }

  /** It generates the Applications ID-one and ID-two. Each deploys a ConfigMap of its own. */
  async applicationSet({ finalizers, syncPolicy } = {}) {
    const names = ['one', 'two'];
    const applications = await Promise.all(names.map((name) => this.application(name, [ConfigMap(name)])));
    const elements = applications.map(({ metadata, spec }) => ({
      name: metadata.name,
      url: spec.source.repoURL,
    }));
    const { spec } = applications[0];
    const template = {
      metadata: { name: '{{name}}' },
      spec: { ...spec, source: { ...spec.source, repoURL: '{{url}}' } },
    };
    return ApplicationSet(`${this.id}-set`, {
      namespace: ARGO_NAMESPACE,
      finalizers,
      spec: { generators: [{ list: { elements } }], template, syncPolicy },
    });
  }

  /** `Kind/name`, the same in each copy of the scenario. */
  nameOf({ kind, metadata: { name, generateName } }) {
    return `${kind}/${(generateName ?? name).replaceAll(this.id, 'ID').replace(/-\w{8,10}(-|$)/, '')}`;
  }

  /** The writes to its objects after a version. */
  changes(since = 0) {
    const isOwn = ({ name, namespace = '' }) => name.includes(this.id) || namespace.includes(this.id);
    // The shared record grows with every scene, so each entry is looked at once.
    for (; this.#read < this.order.changes.length; this.#read++) {
      const change = this.order.changes[this.#read];
      const { metadata } = change.object;
      if (isOwn(metadata) && metadata.name !== 'kube-root-ca.crt') this.#changes.push(change);
    }
    return this.#changes.filter(({ version }) => version > since);
  }

  /** The objects that exist, as they were last seen. */
  objects() {
    const last = new Map(this.changes().map((change) => [change.object.metadata.uid, change]));
    return [...last.values()].flatMap(({ change, object }) => (change === 'DELETED' ? [] : object));
  }

  names() {
    return this.objects()
      .map((object) => this.nameOf(object))
      .sort();
  }

  find = (name) => this.objects().find((object) => this.nameOf(object) === name);

  /**
   * Waits until just these objects exist, none is terminating, and Argo CD has nothing left to do.
   */
  async settle(names) {
    const isAtRest = (object) =>
      !isMarked(object) &&
      (object.kind !== 'Application' ||
        (!object.operation &&
          object.status?.sync?.status === 'Synced' &&
          object.status.health?.status === 'Healthy'));
    const isSettled = () =>
      this.names().join() === names.toSorted().join() && this.objects().every(isAtRest) && this.isQuiet();
    const state = () =>
      this.objects().map((object) => this.nameOf(object) + (isAtRest(object) ? '' : ' (busy)'));
    await waitFor(
      isSettled,
      () => `${this.id} to have ${names.toSorted().join(', ')}. It has ${state().sort().join(', ')}`,
    );
  }

  /** Argo CD has no sign that it is idle, and a delete that meets it at work has no one result, under kubectl too. */
  isQuiet() {
    return Date.now() - this.changes().at(-1).time > 1000;
  }

  /** Argo CD may compare before it has seen a change to the project, so this asks until the status shows the change. */
  refreshUntil = (application, isCurrent) =>
    waitFor(async () => {
      await this.api.patch(application, { metadata: { annotations: { [REFRESH]: 'normal' } } });
      return isCurrent(await this.api.until(application, ({ metadata }) => !metadata.annotations?.[REFRESH]));
    }, `${application.metadata.name} to satisfy ${isCurrent}`);

  /** Each type has its own watch, and that of Applications may lag behind what their syncs have made. */
  async catchUp() {
    for (const application of this.objects().filter(({ kind }) => kind === 'Application')) {
      const { uid, resourceVersion } = (await this.api.get(application)).metadata;
      const isSeen = ({ object, version }) =>
        object.metadata.uid === uid && version >= Number(resourceVersion);
      await waitFor(() => this.changes().some(isSeen));
    }
  }

  /** That of the last write to its objects. */
  version() {
    return Math.max(...this.changes().map(({ version }) => version));
  }

  /** What a delete has caused after a version, in a form that compares between copies. */
  effects(since) {
    const changes = this.changes(since);
    const namesOf = (list) => [...new Set(list.map(({ object }) => this.nameOf(object)))].sort();
    const hasFinished = ({ object }) => isHook(object) && !isMarked(object) && object.status?.succeeded === 1;
    return {
      synced: namesOf(changes.filter(({ object }) => object.operation)),
      created: changes
        .flatMap(({ change, object }) => (change === 'ADDED' ? this.nameOf(object) : []))
        .sort(),
      finishedHooks: namesOf(changes.filter(hasFinished)),
    };
  }

  /** The version at which the object of this name first took a step, after a version. */
  at(name, step, since) {
    const isIt = ({ change, object }) =>
      this.nameOf(object) === name &&
      {
        created: change === 'ADDED',
        finished: object.status?.succeeded === 1,
        marked: change === 'DELETED' || isMarked(object),
        gone: change === 'DELETED',
      }[step];
    const change = this.changes(since).find(isIt);
    expect(change, `${name} ${step}`).to.be.an('object');
    return change.version;
  }
}
