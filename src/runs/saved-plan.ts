import { writeFile } from 'node:fs/promises';
import { refuseOtherCluster } from '../verdict/stops.js';
import type { ClusterIdentity } from './manifest.js';
import { SafeDeleteError, messageOf } from '../model/error.js';
import {
  type KubeObject,
  type ObjectRef,
  type ResourceType,
  apiVersionOf,
  field,
  groupOf,
  isContainer,
  textField,
} from '../model/object.js';
import type { PlanOptions } from '../model/options.js';
import { reasonText, type Plan, type Reason } from '../model/plan.js';
import { jsonText } from '../model/safe-text.js';
import { readDocuments } from '../files/documents.js';
import { API_VERSION } from '../model/documents.js';
import { type SavedObject, type SavedPlan, savedPlanSchema } from './saved-plan-schema.js';

export type { SavedPlan };

const SAVE_AGAIN = 'Write one with: kubectl safe-delete TYPE NAME --save-plan FILE';

/** Names and UIDs only: labels, annotations and bodies can all carry a Secret's data. */
function identity({
  type,
  namespace,
  name,
}: KubeObject): Pick<SavedObject, 'apiVersion' | 'kind' | 'namespace' | 'name'> {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name };
}

function savedObjects(plan: Plan): SavedObject[] {
  const containers = new Set(plan.members.flatMap(({ object }) => (isContainer(object) ? [object.uid] : [])));
  const texts = (reasons: readonly Reason[]): string[] => reasons.map(reasonText);
  return [
    ...plan.members.map(({ object, wave, reasons, goesWith }): SavedObject => {
      const owners = goesWith.filter((uid) => !containers.has(uid));
      return {
        action: 'delete',
        ...identity(object),
        wave,
        reasons: texts(reasons),
        uid: object.uid,
        generateName: object.generateName || undefined,
        goesWith: owners.length > 0 ? owners : undefined,
      };
    }),
    ...plan.kept.map(({ object, reasons }): SavedObject => ({
      action: 'keep',
      ...identity(object),
      reasons: texts(reasons),
      uid: object.uid,
    })),
  ];
}

interface RootOrigins {
  /** The UIDs of the roots that a keep rule spares. */
  readonly keepable?: ReadonlySet<string>;
  readonly fromManifests?: boolean;
}

export function toSavedPlan(
  plan: Plan,
  options: PlanOptions,
  clusterUid: string | undefined,
  { keepable, fromManifests }: RootOrigins = {},
): SavedPlan {
  const { keep, childrenFirst, noHold, leftovers, keepData, withUnused, orphan, force, noWait } = options;
  return {
    apiVersion: API_VERSION,
    kind: 'SavedPlan',
    context: plan.cluster.context,
    server: plan.cluster.server,
    clusterUid,
    options: {
      keep: [...keep],
      childrenFirst,
      noHold,
      leftovers,
      keepData: keepData || undefined,
      withUnused: withUnused || undefined,
      orphan: orphan || undefined,
      force: force || undefined,
      noWait: noWait || undefined,
    },
    fromManifests: fromManifests || undefined,
    hazards: plan.hazards.map(({ type, message, uid, affects }) => ({
      type,
      message,
      uid,
      affects: affects && [...affects],
    })),
    warnings: [...plan.warnings],
    roots: plan.roots.map((root) => ({
      ...identity(root),
      uid: root.gone ? undefined : root.uid,
      keepable: keepable?.has(root.uid) || undefined,
    })),
    objects: savedObjects(plan),
  };
}

export async function savePlan(path: string, ...contents: Parameters<typeof toSavedPlan>): Promise<void> {
  try {
    await writeFile(path, oneEntryALine(toSavedPlan(...contents)), { mode: 0o600 });
  } catch (error) {
    throw new SafeDeleteError(`The plan could not be saved to ${path}: ${messageOf(error)}`, [
      'Give --save-plan a file in a directory that exists and that you can write to.',
    ]);
  }
}

/** JSON that is small, and that reads well in a diff. */
function oneEntryALine(saved: SavedPlan): string {
  const fields = Object.entries(saved).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (!Array.isArray(value) || value.length === 0) return [`  "${key}": ${jsonText(value)}`];
    return [`  "${key}": [\n${value.map((entry) => `    ${jsonText(entry)}`).join(',\n')}\n  ]`];
  });
  return `{\n${fields.join(',\n')}\n}\n`;
}

export async function loadPlan(path: string): Promise<SavedPlan> {
  const [document, second] = await readDocuments(path);
  if (!document) throw new SafeDeleteError(`${path} is empty, and so no saved plan`, [SAVE_AGAIN]);
  if (second)
    throw new SafeDeleteError(`${second.locate()}: a saved plan is one document, and this is a second`, [
      SAVE_AGAIN,
    ]);

  const { value } = document;
  if (field(value, 'kind') !== 'SavedPlan') {
    const kind = textField(value, 'kind');
    const found = kind === undefined ? '' : `: its kind is ${kind}, not SavedPlan`;
    throw new SafeDeleteError(`${document.locate(['kind'])}: this is not a saved plan${found}`, [SAVE_AGAIN]);
  }
  const version = textField(value, 'apiVersion');
  if (version !== undefined && version !== API_VERSION) {
    throw new SafeDeleteError(
      `${document.locate(['apiVersion'])}: this program reads ${API_VERSION}, not ${version}`,
      ['Run the plan with the version that saved it, or save it again.'],
    );
  }
  const parsed = savedPlanSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path: at, message } = parsed.error.issues[0]!;
  throw new SafeDeleteError(`${document.locate(at)}: ${at.join('.')}: ${message}`, [
    `This is not a valid saved plan. ${SAVE_AGAIN}`,
  ]);
}

export function checkCluster(saved: SavedPlan, here: ClusterIdentity): void {
  refuseOtherCluster('The plan was saved for', saved, here, [
    'Choose that cluster with --context, or save a plan for this one.',
  ]);
}

/** The roots to look for. One whose type is no longer served is gone, as after a run that took its CRD. */
export function savedRoots(
  saved: SavedPlan,
  types: readonly ResourceType[],
): (ObjectRef & { uid?: string })[] {
  const served = new Map(
    types
      .toReversed()
      .flatMap((type) =>
        [type, ...(type.views ?? [])].map(({ group, kind }) => [`${group}/${kind}`, type] as const),
      ),
  );
  const crdGroups = saved.objects.flatMap(({ kind, name, action }) =>
    kind === 'CustomResourceDefinition' && action === 'delete' ? [name.slice(name.indexOf('.') + 1)] : [],
  );
  return saved.roots.flatMap(({ apiVersion, kind, namespace, name, uid }) => {
    const type = served.get(`${groupOf(apiVersion)}/${kind}`);
    if (type && type.namespaced === (namespace !== undefined)) return [{ type, namespace, name, uid }];
    if (!type && crdGroups.includes(groupOf(apiVersion))) return [];
    const problem = type ? `is ${type.namespaced ? 'namespaced' : 'cluster-scoped'} here` : 'is not served';
    throw new SafeDeleteError(
      `The saved plan names ${kind}/${name}, but ${kind} (${apiVersion}) ${problem}`,
      ['See what the server has with: kubectl api-resources'],
    );
  });
}
