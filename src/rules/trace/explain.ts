// Finds the near misses of a selection, and says why each failed. The verdicts are the matcher's own.
import { compareText, uniqueBy } from '../../model/collections.js';
import { objectName, type KubeObject, type ResourceType } from '../../model/object.js';
import type { Matches } from '../../model/rule-trace.js';
import type { RuleSet } from '../../model/rules.js';
import { isTypoOf } from '../../model/similar.js';
import type { Snapshot } from '../../model/snapshot.js';
import { passes, type Unmet } from '../conditions.js';
import { listOf, type Selection } from '../pack.js';
import { bodiesIn, readTexts, type ReadBody } from '../path.js';
import type { Search } from '../search.js';
import type { Picker } from '../select.js';
import { queriesOf, type SelectorQuery } from '../selector.js';
import { expand } from '../template.js';
import { clipped, referenceText, testText, unfilledText, wasRead } from './wording.js';

const MOST_ORIGINS = 5;
const MOST_MISSES = 5;
const ONLY_MEMBERS = 'not a member, and this verb only orders members';

/** What the matcher found for a subject, and how it searched. For a `for`, that is the subject or nothing. */
export interface Answer {
  readonly subject: KubeObject;
  readonly found: readonly KubeObject[];
  readonly by: Picker;
  readonly live: Search;
  readonly among: Search;
}

interface Failure extends Answer {
  readonly query: SelectorQuery;
  readonly object: KubeObject;
  /** Absent where it meets every condition, and lies outside what was searched. */
  readonly unmet?: Unmet;
}

function failure(answer: Answer, query: SelectorQuery, object: KubeObject, subject: KubeObject): Failure {
  return { ...answer, query, object, subject, unmet: answer.by.unmet(query, object, subject) };
}

export class Explainer {
  private readonly body: ReadBody = (object, part) => bodiesIn(this.snapshot)(object, part);

  constructor(
    private readonly snapshot: Snapshot,
    private readonly rules: RuleSet,
  ) {}

  /** A rule's `for`. */
  subjects(selection: Selection, tested: readonly Answer[]): Matches {
    const queries = queriesOf(selection);
    const failures = tested.flatMap((answer) =>
      queries
        .filter((query) => answer.found.length === 0 && query.acceptsType(answer.subject.type))
        .map((query) => failure(answer, query, answer.subject, answer.subject)),
    );
    const [example] = failures;
    const reasons = example
      ? [`no object in the plan comes near. In ${objectName(example.object)}, ${this.why(example)}`]
      : queries.map((query) => this.whyNoType(query) ?? `the plan has no ${kindText(query)}`);
    return this.matches(
      tested.flatMap(({ found }) => found),
      failures,
      reasons,
    );
  }

  /** One search. `taken` are the UIDs that the same selection picked for any subject. */
  search(selection: Selection, answer: Answer, taken: ReadonlySet<string>): Matches {
    const { subject, by, among } = answer;
    const reasons: string[] = [];
    const failures = queriesOf(selection).flatMap((query) => {
      const noType =
        this.whyNoType(query) ?? (this.listed(query)[0] ? undefined : `${kindText(query)} is never listed`);
      const origins = noType ? [] : by.origins(query, subject, among).slice(0, MOST_ORIGINS);
      if (origins.length === 0)
        reasons.push(noType ?? `via picks nothing: ${this.whyNothing(query.selector.via, answer)}`);
      return origins.flatMap((origin) => {
        const unfilled = query.tests.map((test) => unfilledText(test, origin, this.body)).find(Boolean);
        reasons.push(unfilled ?? this.whyNoCandidate(query, origin));
        return (unfilled ? [] : this.around(query, origin, answer))
          .filter(({ uid }) => uid !== subject.uid && !taken.has(uid))
          .map((object) => failure(answer, query, object, origin))
          .filter((one) => !one.unmet || !isElsewhere(one));
      });
    });
    return this.matches(answer.found, failures, reasons);
  }

  private matches(
    objects: readonly KubeObject[],
    failures: readonly Failure[],
    reasons: readonly string[],
  ): Matches {
    const ranked = failures
      .map((one) => ({ ...one, score: this.nearness(one) }))
      .filter(
        ({ query: { selector }, score }) =>
          score > 0 || namesKinds(listOf(selector.kind ?? selector.resource)),
      )
      .sort((a, b) => b.score - a.score || compareText(objectName(a.object), objectName(b.object)));
    // Of several alternatives, an object is shown with the one that it came nearest to.
    const near = uniqueBy(ranked, ({ object }) => object.uid);
    return {
      objects,
      misses: near.slice(0, MOST_MISSES).map((one) => ({ object: one.object, why: this.why(one) })),
      missCount: near.length,
      reasons: objects.length + near.length === 0 ? [...new Set(reasons)] : [],
    };
  }

  /** It counts the tests that pass, and most of all what relates the object to the subject. */
  private nearness({ query, object, subject, unmet }: Failure): number {
    const met = query.tests.filter(
      (test) =>
        test.key !== 'namespace' && test.present !== false && passes(test, object, subject, this.body),
    );
    const isRelated = Boolean(query.is ?? query.selector.ref) || met.some(({ constant }) => !constant);
    const score = met.length + (isRelated ? 3 : 0);
    if (typeof unmet !== 'object' || !('path' in unmet)) return score + 1;
    const [map, key = ''] = unmet.path.segments;
    const keys = map === 'labels' || map === 'annotations' ? Object.keys(object[map]) : [];
    const expected = expand(unmet.anyOf, subject, this.body);
    const isTypo =
      keys.some((other) => isTypoOf(key, other)) ||
      readTexts(unmet.path, object, this.body).some((text) => expected.some((one) => isTypoOf(text, one)));
    return score + (isTypo ? 2 : 0) + Number(keys.includes(key));
  }

  /** The objects that could have been meant, of those that the plan has read. */
  private around(query: SelectorQuery, origin: KubeObject, { live, among }: Answer): KubeObject[] {
    if (query.is ?? query.refs.length > 0) {
      const related = new Set([...among.candidates(query, origin), ...live.candidates(query, origin)]);
      return [...related].filter(({ type }) => query.acceptsType(type));
    }
    const resources = query.tests.find(({ key }) => key === 'resource');
    return this.listed(query)
      .flatMap((type) => this.snapshot.list(type))
      .filter((object) => !resources || passes(resources, object, origin, this.body));
  }

  private listed(query: SelectorQuery): ResourceType[] {
    return this.snapshot.types.filter(
      (type) => query.acceptsType(type) && type.verbs.includes('list') && this.rules.scan(type) !== 'never',
    );
  }

  private why(one: Failure): string {
    const { query, object, subject, unmet, by, live, among } = one;
    const { selector } = query;
    switch (unmet) {
      case undefined:
        if (isElsewhere(one))
          return `it fits, but without \`namespace\` only ${subject.namespace} and cluster scope are searched`;
        return `it fits, but ${among === live ? 'lies outside the namespaces that are searched' : `is ${ONLY_MEMBERS}`}`;
      case 'type':
        return `it is no ${kindText(query)}`;
      case 'gone':
      case 'member':
      case 'root':
        return `it is ${query[unmet] ? 'not ' : ''}${unmet === 'gone' ? '' : 'a '}${unmet}, expected ${unmet}: ${query[unmet]}`;
      case 'backRef': {
        const found = listOf(selector.backRef).map((reference) =>
          referenceText(reference, object, this.body),
        );
        const where =
          subject.namespace && subject.namespace !== object.namespace ? ` in ${subject.namespace}` : '';
        return `${found.find((text) => !text.includes(' is missing')) ?? found[0]}, expected ${objectName(subject)}${where}`;
      }
      case 'listedBy': {
        const { holder, at } = selector.listedBy!;
        const [found] = by.select(holder, subject);
        if (found) return `no entry at ${at} of ${objectName(found)} fits it`;
        return `the holder of listedBy picks nothing: ${this.whyNothing(holder, { ...one, among: live })}`;
      }
      case 'has':
        return `has picks nothing: ${this.whyNothing(selector.has, { ...one, subject: object, among: live })}`;
      default:
        if (!('path' in unmet))
          return `unless excludes it: it fits ${clipped(JSON.stringify(unmet.selector))}`;
        // An ordering verb reads the body of every member that gets this far.
        if (among !== live && unmet.path.needsBody && !wasRead(object, this.body))
          return `it is ${ONLY_MEMBERS}`;
        return testText(unmet, object, subject, this.body);
    }
  }

  /** The first thing to know about a nested selection that gave nothing. */
  private whyNothing(selection: Selection = [], answer: Answer): string {
    const { misses, reasons } = this.search(selection, { ...answer, found: [] }, new Set());
    return misses[0] ? `in ${objectName(misses[0].object)}, ${misses[0].why}` : (reasons[0] ?? '');
  }

  private whyNoType(query: SelectorQuery): string | undefined {
    if (this.snapshot.types.some(query.acceptsType)) return undefined;
    return `the cluster serves no ${kindText(query)} (--check-rules looks for a typo)`;
  }

  private whyNoCandidate(query: SelectorQuery, origin: KubeObject): string {
    const { is, ref, namespace } = query.selector;
    const [kind, name] = [kindText(query), objectName(origin)];
    if (is) return `no ${kind} ${{ owner: 'owns', dependent: 'is owned by', below: 'is below' }[is]} ${name}`;
    if (!ref)
      return `no ${kind}${!namespace && origin.namespace ? ` in ${origin.namespace} or at cluster scope` : ''} fits`;
    const held = listOf(ref)
      .map((one) => referenceText(one, origin, this.body, ` of ${name}`))
      .join('; ');
    const targets = query.refs.flatMap((read) => read(origin, this.body));
    if (targets.length === 0) return held;
    const hasKind = query.namesKind || targets.some((target) => target.kind);
    return held + (hasKind ? `, and no such ${kind} was found` : ', with no kind, so the selector needs one');
  }
}

/** Then any object of those kinds is worth showing. */
function namesKinds(kinds: readonly string[]): boolean {
  return kinds.length > 0 && kinds.every((kind) => !kind.startsWith('*.*') && kind !== '*');
}

/** It lies outside the places that a selector without a namespace searches. */
function isElsewhere({ query: { selector }, object, subject }: Failure): boolean {
  const searchesNearby =
    !(selector.namespace ?? selector.is ?? selector.ref) && subject.namespace !== undefined;
  return searchesNearby && object.namespace !== undefined && object.namespace !== subject.namespace;
}

function kindText({ selector: { kind, scope } }: SelectorQuery): string {
  const kinds = listOf(kind).join(' or ') || 'object';
  return scope ? `${scope === 'cluster' ? 'cluster-scoped' : scope} ${kinds}` : kinds;
}
