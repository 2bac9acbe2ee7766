import { once } from '../model/collections.js';
import { textField, type KubeObject, type ResourceType } from '../model/object.js';
import { fitsPieces, kindMatcher } from './glob.js';
import {
  listOf,
  type Expected,
  type Listing,
  type OneOrMore,
  type Selection,
  type Selector,
} from './pack.js';
import { parsePath, type Path, type ReadBody } from './path.js';
import { parseReference, type ReadTargets } from './reference.js';
import { expand, parseTemplate, type Choice, type Template } from './template.js';

/** A condition on one path of an object. */
export interface Test {
  /** The path, as written. */
  readonly key: string;
  readonly path: Path;
  readonly anyOf: readonly Template[];
  /** Set where it asks only whether there is a value, an empty one included. */
  readonly present?: boolean;
  /** Letter case, and spaces around the value, make no difference. */
  readonly anyCase?: boolean;
  /** It does not depend on the subject. */
  readonly constant: boolean;
  readonly needsBody: boolean;
}

/** A selector, parsed. */
export interface SelectorQuery extends Pick<Selector, 'is' | 'gone' | 'member' | 'root'> {
  readonly selector: Selector;
  readonly acceptsType: (type: ResourceType) => boolean;
  /** A quick look at the metadata, which rules out most objects. */
  readonly mayFit: (object: KubeObject) => boolean;
  readonly namesKind: boolean;
  readonly resources: readonly Template[];
  readonly namespaces: readonly Template[];
  /** Every condition on a path, including those for `resources` and `namespaces`. */
  readonly tests: readonly Test[];
  readonly refs: readonly ReadTargets[];
  readonly backRefs: readonly ReadTargets[];
  readonly via: readonly SelectorQuery[];
  readonly has: readonly SelectorQuery[];
  readonly listedBy?: { readonly holders: readonly SelectorQuery[]; readonly lists: Lists };
  readonly unless: readonly SelectorQuery[];
  /** Of its subject, nothing matters to it but the type and the namespace. */
  readonly seesOnlyScope: boolean;
}

const parsed = new WeakMap<Selector, SelectorQuery>();

/** A selector is parsed when it is first used, so a rule that never applies costs next to nothing. */
export function queriesOf(selection: Selection | undefined): SelectorQuery[] {
  return listOf(selection).map((selector) => {
    const query = parsed.get(selector) ?? parseSelector(selector);
    parsed.set(selector, query);
    return query;
  });
}

/** Its conditions are parsed only when an object gets past its kind and its quick look at the metadata. */
function parseSelector(selector: Selector): SelectorQuery {
  const { kind, scope, is, gone, member, root } = selector;
  const fitsKind = kindMatcher(listOf(kind ?? '*'));
  const tests = once(() => testsOf(selector));
  const refs = once(() => listOf(selector.ref).map(parseReference));
  const backRefs = once(() => listOf(selector.backRef).map(parseReference));
  const via = once(() => queriesOf(selector.via));
  const has = once(() => queriesOf(selector.has));
  const listedBy = once(
    () =>
      selector.listedBy && {
        holders: queriesOf(selector.listedBy.holder),
        lists: parseListing(selector.listedBy),
      },
  );
  const unless = once(() => queriesOf(selector.unless));
  const seesOnlyScope = once(() => {
    const relations = [is, selector.ref, selector.backRef, selector.via, selector.listedBy, selector.unless];
    return (
      relations.every((one) => one === undefined) && tests().every(({ anyOf }) => anyOf.every(readsOnlyScope))
    );
  });
  return {
    selector,
    is,
    gone,
    member,
    root,
    acceptsType: (type) => fitsKind(type) && (!scope || type.namespaced === (scope === 'namespaced')),
    mayFit: metadataFilter(selector),
    namesKind: kind !== undefined,
    resources: templatesOf(selector.resource),
    namespaces: templatesOf(selector.namespace),
    get tests() {
      return tests();
    },
    get refs() {
      return refs();
    },
    get backRefs() {
      return backRefs();
    },
    get via() {
      return via();
    },
    get has() {
      return has();
    },
    get listedBy() {
      return listedBy();
    },
    get unless() {
      return unless();
    },
    get seesOnlyScope() {
      return seesOnlyScope();
    },
  };
}

function readsOnlyScope({ pieces }: Template): boolean {
  const isOfScope = ({ text }: Choice): boolean => ['kind', 'group', 'resource', 'namespace'].includes(text);
  return pieces.flat().every((part) => typeof part === 'string' || part.choices.every(isOfScope));
}

function testsOf({
  name,
  resource,
  namespace,
  labels = {},
  annotations = {},
  fields = {},
}: Selector): Test[] {
  const conditions: (readonly [string, Expected | undefined])[] = [
    ['name', name],
    ['resource', resource],
    ['namespace', namespace === '*' ? undefined : namespace],
    ...Object.entries(labels).map(([key, value]) => [`labels[${key}]`, value] as const),
    ...Object.entries(annotations).map(([key, value]) => [`annotations[${key}]`, value] as const),
    ...Object.entries(fields),
  ];
  return conditions.flatMap(([path, expected]) => (expected === undefined ? [] : parseTest(path, expected)));
}

function metadataFilter({ labels, annotations, fields }: Selector): (object: KubeObject) => boolean {
  const [label, annotation] = [requiredKeys(labels)[0], requiredKeys(annotations)[0]];
  const finalizer = requiredKeys(fields).includes('finalizers');
  return (object) =>
    (label === undefined || label in object.labels) &&
    (annotation === undefined || annotation in object.annotations) &&
    (!finalizer || object.finalizers.length > 0);
}

function requiredKeys(conditions: Readonly<Record<string, Expected>> = {}): string[] {
  return Object.entries(conditions)
    .filter(([key, value]) => !key.includes('*') && !(isPresence(value) && !value.present))
    .map(([key]) => key);
}

function isPresence(expected: Expected): expected is Extract<Expected, { present: boolean }> {
  return typeof expected === 'object' && 'present' in expected;
}

function templatesOf(values: OneOrMore<string | number | boolean> | undefined): Template[] {
  return listOf(values).map((value) => parseTemplate(String(value)));
}

function parseTest(key: string, expected: Expected): Test {
  const path = parsePath(key);
  if (isPresence(expected)) {
    return { key, path, anyOf: [], present: expected.present, constant: true, needsBody: path.needsBody };
  }
  const anyCase = typeof expected === 'object' && 'anyCase' in expected;
  const anyOf = templatesOf(anyCase ? expected.anyCase : expected);
  return {
    key,
    path,
    anyOf,
    anyCase,
    constant: anyOf.every((template) => template.constant),
    needsBody: path.needsBody || anyOf.some((template) => template.needsBody),
  };
}

/** Whether the holder's list has an entry that fits the object. */
type Lists = (holder: KubeObject, object: KubeObject, body: ReadBody) => boolean;

function parseListing({ at, entry = {} }: Listing): Lists {
  const path = parsePath(at);
  const templates = Object.entries(entry).map(([key, text]) => ({ key, template: parseTemplate(text) }));
  return (holder, object, body) => {
    // The core group is empty, in an object and in an entry alike.
    const wanted = templates.map(({ key, template }) => ({
      key,
      text: expand([template], object, body)[0] ?? '',
    }));
    return path
      .read(holder, body)
      .some((found) => wanted.every(({ key, text }) => entryFits(textField(found, key) ?? '', text)));
  };
}

/** A leading `!` marks an entry that excludes, so no star stands for it. */
function entryFits(pattern: string, text: string): boolean {
  return pattern.startsWith('!') === text.startsWith('!') && fitsPieces(pattern.split('*'), text);
}
