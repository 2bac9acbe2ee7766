// Reads the references of a kind that no pack knows, by the names of its fields.
import { groupBy } from '../model/collections.js';
import { answersTo, field, isObject, textField } from '../model/object.js';
import type { JsonObject, KubeObject, ResourceType } from '../model/object.js';
import type { Reference } from '../model/references.js';
import { targetIn, type Target } from './reference.js';

export interface Conventions {
  referencesOf(object: KubeObject, body: JsonObject): Reference[];
  /** The types that a field of this name is about, in an object of the holder's type. */
  impliedBy(key: string, holder: ResourceType): readonly ResourceType[];
}

/** `secretRef`, `secretKeyRef`, `issuerReferences`, `storageClassName`. */
const SUFFIX = /(Key)?(Ref|Reference|Name)s?$/;

/**
 * Kinds that a field can name without a suffix such as `Ref`, as `imagePullSecrets` does. Words like `role` or
 * `service` are too ambiguous for that.
 */
const UNMISTAKABLE = new Set(['secret', 'configmap', 'serviceaccount', 'storageclass']);

/** A scaler or a policy names what it is attached to in one of these, and is only left unused without that. */
const TARGET = /^(target|scaleTarget)Refs?$/;

const SHORT_FORMS = new Map([
  ['claim', 'persistentvolumeclaim'],
  ['pvc', 'persistentvolumeclaim'],
]);

/** A custom resource can nest without end, and real references are not this deep. */
export const DEEPEST = 32;

export function createConventions(types: readonly ResourceType[]): Conventions {
  const byKind = groupBy(types, ({ kind }) => kind.toLowerCase());
  const implied = new Map<string, readonly ResourceType[]>();

  /** Many groups have a Cluster. The holder most likely means that of its own project, or the built-in kind. */
  function nearest(kind: string, holder: ResourceType): readonly ResourceType[] {
    const all = byKind.get(kind) ?? [];
    const own = all.filter(({ group }) => group === holder.group);
    const related =
      own.length > 0 ? own : all.filter(({ group }) => domainOf(group) === domainOf(holder.group));
    const near = all.filter((type) => related.includes(type) || domainOf(type.group) === 'k8s.io');
    return near.length > 0 ? near : all;
  }

  function workOut(key: string, holder: ResourceType): readonly ResourceType[] {
    const stem = key.replace(SUFFIX, '');
    const words = stem.split(/(?=[A-Z])/).map((word) => word.toLowerCase());
    // The longest ending first: `adminClusterRole` is no Role.
    const endings = words.map((_, index) => words.slice(index).join(''));
    const kinds =
      stem === key
        ? endings.map((ending) => ending.replace(/(?<!s)s$/, '')).filter((kind) => UNMISTAKABLE.has(kind))
        : [`${holder.kind.toLowerCase()}${endings[0]}`, ...endings].filter(() => stem !== '');
    const kind = kinds.flatMap((one) => [one, SHORT_FORMS.get(one) ?? one]).find((one) => byKind.has(one));
    return kind ? nearest(kind, holder) : [];
  }

  function impliedBy(key: string, holder: ResourceType): readonly ResourceType[] {
    const id = `${holder.kind}.${holder.group} ${key}`;
    const found = implied.get(id) ?? workOut(key, holder);
    implied.set(id, found);
    return found;
  }

  /** A kind that the reference gives wins over the one that its field suggests. */
  function typesOf({ kind, group }: Target, key: string, holder: ResourceType): readonly ResourceType[] {
    if (kind === undefined) return impliedBy(key, holder).filter((type) => answersTo(type, { group }));
    if (group === undefined) return nearest(kind.toLowerCase(), holder);
    return (byKind.get(kind.toLowerCase()) ?? []).filter((type) => answersTo(type, { group }));
  }

  function referencesOf(holder: KubeObject, body: JsonObject): Reference[] {
    const found: Reference[] = [];
    const visit = (parent: JsonObject, path: readonly string[]): void => {
      for (const [key, values] of Object.entries(parent)) {
        for (const value of [values ?? []].flat()) {
          const isText = typeof value === 'string';
          const [target] = isText ? targetInText(value, key, parent, path.length > 1) : targetIn(value);
          const meant = target ? typesOf(target, key, holder.type) : [];
          if (target && meant.length > 0) {
            found.push({
              field: [...path, key].join('.'),
              types: meant,
              name: target.name,
              uid: target.uid,
              namespace: target.namespace ?? holder.namespace,
              optional: field(isText ? parent : value, 'optional') === true,
              likely: true,
              companion: TARGET.test(key) || pointsBack(key, meant),
            });
          }
          if (isObject(value) && path.length < DEEPEST) visit(value, [...path, key]);
        }
      }
    };
    if (isObject(body.spec)) visit(body.spec, ['spec']);
    return found;
  }

  return { referencesOf, impliedBy };
}

/** As on a PersistentVolume, a `claimRef` only says who has the object. A PersistentVolumeClaim may be mounted. */
function pointsBack(key: string, meant: readonly ResourceType[]): boolean {
  return key === 'claimRef' && meant.every(({ kind }) => kind !== 'PersistentVolumeClaim');
}

/** The key beside `secretName` that would give its namespace. */
export function namespaceKeyOf(key: string): string {
  return `${key.replace(SUFFIX, '')}Namespace`;
}

/**
 * A `namespace` field beside the name belongs to the reference only in a nested object. At the top of `spec`, it
 * is about the resource as a whole.
 */
function targetInText(text: string, key: string, parent: JsonObject, isNested: boolean): Target[] {
  const [name, inText] = text.split('/').reverse();
  if (!name || text.length > 320) return [];
  const beside = textField(parent, namespaceKeyOf(key)) ?? (isNested ? textField(parent, 'namespace') : '');
  return [{ name, namespace: inText || beside || undefined }];
}

/** `db.example.com` and `backup.example.com` are one project's. The groups without a dot are built in. */
function domainOf(group: string): string {
  return group.includes('.') ? group.split('.').slice(-2).join('.') : 'k8s.io';
}
