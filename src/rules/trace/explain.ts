// Finds the near misses of a selection, and says why each failed. The verdicts are the matcher's own.
import { compareText } from '../../model/collections.js';
import { objectName, type KubeObject, type ResourceType } from '../../model/object.js';
import type { Matches } from '../../model/rule-trace.js';
import type { RuleSet } from '../../model/rules.js';
import type { Snapshot } from '../../model/snapshot.js';
import { passes } from '../conditions.js';
import { listOf, type Selection } from '../pack.js';
import type { ReadBody } from '../path.js';
import { queriesOf, type SelectorQuery } from '../selector.js';
import { fill } from '../template.js';
import { nearnessOf, type Failure } from './nearness.js';
import type { Searched, Tested } from './record.js';
import { flowText, foundText, referenceText, testText, unfilledText, wasRead } from './wording.js';

const MOST_ORIGINS = 5;
const MOST_FACTS = 3;
const ONLY_MEMBERS = 'not a member, and this verb only orders members';

/** A user's rule is explained at length. A built-in one is explained only where it came close. */
export interface Depth {
  readonly shown: 'plausible' | 'close';
  readonly misses: number;
}

type SearchContext = Pick<Searched, 'by' | 'live' | 'among'>;

export class Explainer {
  private readonly body: ReadBody;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly rules: RuleSet,
    private readonly depth: Depth,
  ) {
    this.body = (object, part) => snapshot.body(object, part);
  }

  /** A rule's `for`. */
  subjects(selection: Selection, tested: readonly Tested[]): Matches {
    const queries = queriesOf(selection);
    const objects = tested.filter(({ fits }) => fits).map(({ object }) => object);
    const failures = tested.flatMap(({ object, fits, by, live }) =>
      (fits ? [] : queries)
        .filter((query) => query.acceptsType(object.type))
        .map((query) => ({
          query,
          object,
          subject: object,
          unmet: by.unmet(query, object, object),
          context: { by, live, among: live },
        })),
    );
    const near = this.nearest(failures);
    if (objects.length + near.missCount > 0 || this.depth.shown === 'close')
      return { objects, ...near, reasons: [] };

    const [example] = failures;
    const reasons = example
      ? [
          `no object in the plan comes near. In ${objectName(example.object)}, ${this.why(example, example.context)}`,
        ]
      : queries.map((query) => this.whyNoType(query, false) ?? `the plan has no ${kindText(query)}`);
    return { objects, ...near, reasons: [...new Set(reasons)] };
  }

  /** One search. `taken` are the UIDs that the same selection picked for any subject. */
  search(selection: Selection, searched: Searched, taken: ReadonlySet<string>): Matches {
    const { subject, found } = searched;
    const failures: (Failure & { context: SearchContext })[] = [];
    const reasons = new Set<string>();
    for (const query of queriesOf(selection)) {
      const origins = searched.by.origins(query, subject, searched.among).slice(0, MOST_ORIGINS);
      const noType = this.whyNoType(query, true);
      if (noType) reasons.add(noType);
      else if (origins.length === 0)
        reasons.add(`via picks nothing: ${this.whyNothing(query.selector.via, subject, searched)}`);

      for (const origin of noType ? [] : origins) {
        const unfilled = this.whyUnfilled(query, origin);
        const failed = (unfilled ? [] : this.around(query, origin, searched))
          .filter(({ uid }) => uid !== subject.uid && !taken.has(uid))
          .map((object) => ({
            query,
            object,
            subject: origin,
            unmet: searched.by.unmet(query, object, origin),
            context: searched,
          }))
          .filter((failure) => !failure.unmet || !isElsewhere(failure));
        for (const failure of failed) failures.push(failure);
        if (found.length === 0) reasons.add(unfilled ?? this.whyNoCandidate(query, origin));
      }
    }
    const near = this.nearest(failures);
    const unexplained = found.length + near.missCount === 0 && this.depth.shown === 'plausible';
    return { objects: found, ...near, reasons: unexplained ? [...reasons] : [] };
  }

  private nearest(
    failures: readonly (Failure & { context: SearchContext })[],
  ): Pick<Matches, 'misses' | 'missCount'> {
    const ranked = failures
      .map((failure) => ({ failure, ...nearnessOf(failure, this.body) }))
      .filter((nearness) => nearness[this.depth.shown])
      .sort(
        (a, b) =>
          b.score - a.score || compareText(objectName(a.failure.object), objectName(b.failure.object)),
      );
    // Of several alternatives, an object is shown with the one that it came nearest to.
    const seen = new Set<string>();
    const distinct = ranked.filter(
      ({ failure: { object } }) => !seen.has(object.uid) && seen.add(object.uid),
    );
    return {
      misses: distinct
        .slice(0, this.depth.misses)
        .map(({ failure }) => ({ object: failure.object, why: this.why(failure, failure.context) })),
      missCount: distinct.length,
    };
  }

  /** The objects that could have been meant, of those that the plan has read. */
  private around(query: SelectorQuery, origin: KubeObject, { live, among }: SearchContext): KubeObject[] {
    if (query.is ?? query.refs.length > 0) {
      const related = new Set([...among.candidates(query, origin), ...live.candidates(query, origin)]);
      return [...related].filter(({ type }) => query.acceptsType(type));
    }
    const resources = query.tests.find(({ key }) => key === 'resource');
    return this.searchable(query)
      .flatMap((type) => this.snapshot.list(type))
      .filter((object) => !resources || passes(resources, object, origin, this.body));
  }

  private searchable(query: SelectorQuery): ResourceType[] {
    return this.snapshot.types.filter(
      (type) => query.acceptsType(type) && type.verbs.includes('list') && this.rules.scan(type) !== 'never',
    );
  }

  private why(failure: Failure, context: SearchContext): string {
    const { query, object, subject, unmet } = failure;
    const { selector } = query;
    switch (unmet) {
      case undefined:
        return isElsewhere(failure)
          ? `it fits, but without \`namespace\` only ${subject.namespace} and cluster scope are searched`
          : context.among === context.live
            ? 'it fits, but lies outside the namespaces that are searched'
            : `it fits, but is ${ONLY_MEMBERS}`;
      case 'type':
        return `it is no ${kindText(query)}`;
      case 'gone':
        return query.gone ? 'it exists, expected gone: true' : 'it is gone, expected gone: false';
      case 'member':
      case 'root':
        return `it is ${query[unmet] ? 'not ' : ''}a ${unmet}, expected ${unmet}: ${query[unmet]}`;
      case 'backRef': {
        const found = listOf(selector.backRef).map((reference) =>
          referenceText(reference, object, this.body),
        );
        const telling = found.find((text) => !text.includes(' is missing')) ?? found[0];
        return `${telling}, expected ${objectName(subject)}${subject.namespace === object.namespace || !subject.namespace ? '' : ` in ${subject.namespace}`}`;
      }
      case 'listedBy': {
        const { holder = [], at } = selector.listedBy ?? {};
        const [found] = context.by.select(holder, subject);
        return found
          ? `no entry at ${at} of ${objectName(found)} fits it`
          : `the holder of listedBy picks nothing: ${this.whyNothing(holder, subject, { ...context, among: context.live })}`;
      }
      case 'has':
        return `has picks nothing: ${this.whyNothing(selector.has, object, { ...context, among: context.live })}`;
      default:
        if (!('path' in unmet)) return `unless excludes it: ${this.whyFits(unmet, failure, context)}`;
        // An ordering verb reads the body of every member that gets this far, so an object whose body was not
        // read is not a member.
        if (context.among !== context.live && unmet.path.needsBody && !wasRead(object, this.body))
          return `it is ${ONLY_MEMBERS}`;
        return testText(unmet, object, subject, this.body);
    }
  }

  /** The facts that make an exception apply. */
  private whyFits(exception: SelectorQuery, { object, subject }: Failure, context: SearchContext): string {
    const { selector } = exception;
    const [related] = selector.has ? context.by.select(selector.has, object) : [];
    const facts = [
      ...((selector.kind ?? selector.scope)
        ? [`it is of ${selector.kind ? `kind ${object.type.kind}` : `${selector.scope} scope`}`]
        : []),
      ...(['gone', 'member', 'root'] as const).flatMap((key) =>
        selector[key] === undefined ? [] : `${key} is ${selector[key]}`,
      ),
      ...exception.tests.map((test) => foundText(test, object, this.body)),
      ...(selector.backRef ? [`it names ${objectName(subject)}`] : []),
      ...(selector.listedBy ? [`it is listed at ${selector.listedBy.at}`] : []),
      ...(related ? [`it has ${objectName(related)}`] : []),
      ...exception.unless.map((query) =>
        this.why({ query, object, subject, unmet: context.by.unmet(query, object, subject) }, context),
      ),
    ];
    // A nested exception often says the same of a value, and what was expected of it too.
    const distinct = [...new Set(facts)].filter(
      (fact) => !facts.some((other) => other.startsWith(`${fact},`)),
    );
    return distinct.slice(0, MOST_FACTS).join('; ') + (distinct.length > MOST_FACTS ? '; …' : '');
  }

  /** The first thing to know about a nested selection that gave nothing. */
  private whyNothing(selection: Selection = [], subject: KubeObject, context: SearchContext): string {
    const inner = new Explainer(this.snapshot, this.rules, { shown: 'plausible', misses: 1 });
    const {
      misses: [miss],
      reasons: [reason = ''],
    } = inner.search(selection, { ...context, subject, found: [] }, new Set());
    return miss ? `in ${objectName(miss.object)}, ${miss.why}` : reason;
  }

  private whyNoType(query: SelectorQuery, isSearch: boolean): string | undefined {
    if (!this.snapshot.types.some(query.acceptsType))
      return `the cluster serves no ${kindText(query)} (--check-rules looks for a typo)`;
    return isSearch && this.searchable(query).length === 0 ? `${kindText(query)} is never listed` : undefined;
  }

  private whyUnfilled(query: SelectorQuery, origin: KubeObject): string | undefined {
    const test = query.tests.find(
      ({ anyOf, constant }) =>
        !constant && anyOf.every((template) => fill(template, origin, this.body).length === 0),
    );
    return test && unfilledText(test.anyOf, origin, this.body);
  }

  private whyNoCandidate(query: SelectorQuery, origin: KubeObject): string {
    const { selector } = query;
    if (selector.ref) {
      const texts = listOf(selector.ref).map((reference) =>
        referenceText(reference, origin, this.body, ` of ${objectName(origin)}`),
      );
      const names = query.refs.some((read) => read(origin, this.body).length > 0);
      const needsKind =
        !query.namesKind && query.refs.every((read) => read(origin, this.body).every(({ kind }) => !kind));
      const outcome = needsKind
        ? ', with no kind, so the selector needs one'
        : `, and no such ${kindText(query)} was found`;
      return texts.join('; ') + (names ? outcome : '');
    }
    if (selector.is) {
      const relation = { owner: 'owns', dependent: 'is owned by', below: 'is below' }[selector.is];
      return `no ${kindText(query)} ${relation} ${objectName(origin)}`;
    }
    const conditions = Object.fromEntries(
      Object.entries(selector).filter(([key]) => !['kind', 'scope', 'via'].includes(key)),
    );
    const where =
      selector.namespace === undefined && origin.namespace
        ? ` in ${origin.namespace} or at cluster scope`
        : '';
    const rest = Object.keys(conditions).length > 0 ? ` fits ${flowText(conditions)}` : ' was found';
    return `no ${kindText(query)}${where}${rest}`;
  }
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
