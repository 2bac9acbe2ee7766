// A finalizer that no pack describes runs a clean-up that no plan can show. Conventions tell when it destroys data.
import { isBuiltIn } from '../model/kinds.js';
import { groupBy } from '../model/collections.js';
import {
  isMarked,
  isObject,
  objectName,
  ownFinalizers,
  scopeKey,
  type Json,
  type KubeObject,
} from '../model/object.js';
import type { Findings, Hazard, Plan } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { Extractor, Snapshot } from '../model/snapshot.js';
import { someOf } from '../model/words.js';

const DESTROYS = /^(destroy|delete)(?![-_]?protect)/i;
const POLICY = /(deletion|delete|reclaim)[-_]?policy$/i;
const DELETING_FINALIZER = /delete-(?!protect)/;

const DESTRUCTIVE_FIELDS: Extractor<readonly [string, string]> = {
  name: 'destructive fields',
  take({ uid }, body) {
    const [setting] = destructiveSettings(body.spec, 'spec');
    return setting === undefined ? undefined : [uid, setting];
  },
};

export function unknownFinalizers(rules: RuleSet, object: KubeObject): string[] {
  return isMarked(object) ? [] : ownFinalizers(object).filter((name) => !rules.finalizer(name));
}

/** `described` has the UIDs of the members for which a rule says what is destroyed. */
export function judgeCleanUps(
  snapshot: Snapshot,
  rules: RuleSet,
  { members }: Plan,
  described: ReadonlySet<string>,
): Pick<Findings, 'hazards' | 'warnings'> {
  const objects = members
    .map(({ object }) => object)
    .filter((object) => !described.has(object.uid) && unknownFinalizers(rules, object).length > 0);
  const custom = groupBy(
    objects.filter(({ type }) => !isBuiltIn(type)),
    scopeKey,
  );
  const settings = new Map(
    [...custom.values()].flatMap((alike) => snapshot.extract(alike[0]!, DESTRUCTIVE_FIELDS) ?? []),
  );

  const hazards: Hazard[] = [];
  const others: KubeObject[] = [];
  for (const object of objects) {
    const finalizers = unknownFinalizers(rules, object);
    const named = finalizers.find((name) => DELETING_FINALIZER.test(name));
    const sign = settings.get(object.uid) ?? (named && 'its name says so');
    const message = `${objectName(object)}: finalizer ${named ?? finalizers[0]} is likely to destroy data, since ${sign}`;
    if (sign) hazards.push({ type: 'data-loss', message, uid: object.uid, likely: true });
    else others.push(object);
  }
  const names = [...new Set(others.flatMap((object) => unknownFinalizers(rules, object)))];
  const note = `No rule says what is cleaned up by the finalizer${names.length > 1 ? 's' : ''} ${someOf(names, 80)}`;
  return { hazards, warnings: names.length > 0 ? [note] : [] };
}

function* destructiveSettings(value: Json | undefined, path: string): Generator<string> {
  if (Array.isArray(value)) for (const item of value) yield* destructiveSettings(item, path);
  if (!isObject(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (inner === true && DESTROYS.test(key)) yield `${path}.${key} is true`;
    else if (typeof inner === 'string' && inner.toLowerCase() === 'delete' && POLICY.test(key))
      yield `${path}.${key} is ${inner}`;
    else yield* destructiveSettings(inner, `${path}.${key}`);
  }
}
