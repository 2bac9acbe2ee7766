import type { EventType, State } from 'js-yaml';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';
import { LIMITS, longNameCheck, SourceError, tooDeep, type NameCheck, type Source } from './source.js';
import type { FaultContext } from './yaml-faults.js';
import { isCollection, keyText, YamlCollection, YamlNode } from './yaml-node.js';

const MERGE_KEY = '<<';

type NodeState = State & { anchor?: string | null; tag?: string | null };

/** The offset of the next character that is neither white space nor part of a comment. */
export function skipBlanks(text: string, from: number): number {
  for (let offset = from; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '#') offset = text.indexOf('\n', offset);
    else if (character !== ' ' && character !== '\n' && character !== '\t') return offset;
    if (offset === -1) break;
  }
  return text.length;
}

function endsInsideText(text: string, start: number, end: number): boolean {
  return `"'`.includes(text.charAt(start)) && /[^\s,:#\]}\0]/.test(text.charAt(end));
}

/** Notes where each value is as js-yaml reads it, and stops the reading at a limit or a bad key. */
export class TreeBuilder {
  readonly roots: YamlNode[] = [];
  /** The nodes that are read, but whose list or mapping has not ended yet. */
  private readonly waiting: YamlNode[] = [];
  /** For each open node: where it starts, and how many nodes were waiting then. */
  private readonly openOffsets: number[] = [];
  private readonly openCounts: number[] = [];
  private readonly anchored = new Map<Json, YamlCollection>();
  private readonly previous = { start: 0, end: 0 };
  private readonly skipped = { from: -1, to: -1 };
  private readonly checkName: NameCheck;
  private aliasedValues = 0;

  constructor(
    private readonly source: Source,
    private readonly uniqueKeys: boolean,
  ) {
    this.checkName = longNameCheck(source);
  }

  listen(event: EventType, state: NodeState): void {
    const { skipped } = this;
    // Many values can end at one place, before a long run of comments.
    if (state.position !== skipped.from) {
      skipped.from = state.position;
      skipped.to = skipBlanks(state.input, state.position);
    }
    if (event === 'close') return this.close(state, skipped.to);
    this.openCounts.push(this.waiting.length);
    // Besides the lists and mappings, js-yaml opens the innermost value, and opens some values twice.
    if (this.openOffsets.push(skipped.to) > LIMITS.depth + 3) throw tooDeep(this.source, skipped.to);
  }

  faultContext(): FaultContext {
    return { current: this.openOffsets.at(-1) ?? 0, previous: this.previous };
  }

  private close(state: NodeState, next: number): void {
    const { input, position, anchor, tag } = state;
    const offset = this.openOffsets.pop()!;
    const isKey = input[next] === ':';
    // A key such as `1.10` is text. js-yaml would make a number of it, and then the key "1.1".
    if (
      isKey &&
      state.kind === 'scalar' &&
      typeof state.result !== 'string' &&
      !/[!&]/.test(input.charAt(offset))
    )
      state.result = input.slice(offset, position).trim();
    const result = (state.result ?? null) as Json;
    const node = this.nodeAt(offset, result, this.openCounts.pop()!);
    // A quote that is not closed runs on to the next opening quote, which has text right after it.
    if (typeof result === 'string' && state.lineStart > offset && endsInsideText(input, offset, position))
      this.fail(node, 'invalid YAML: a quote is not closed');
    node.isKey = isKey;
    if (isKey && typeof result === 'string') this.checkName(result, offset);
    if (tag) this.checkName(tag, offset);
    if (anchor) this.checkName(anchor, offset);
    if (anchor && node instanceof YamlCollection) this.anchored.set(node.value, node);
    if (position > offset) {
      this.previous.start = offset;
      this.previous.end = position;
    }
    if (this.openOffsets.length === 0) {
      if (!this.source.applied) this.checkUnique(node, 'Put "---" between two documents.');
      this.roots.push(node);
    }
    // At the end of a document, js-yaml looks for one more key, and reports an empty node.
    else if (position > offset || position !== state.lineStart) this.waiting.push(node);
  }

  /** Takes the nodes from `firstPart` on as its parts. */
  private nodeAt(offset: number, result: Json, firstPart: number): YamlNode {
    const { waiting } = this;
    const count = waiting.length - firstPart;
    // js-yaml first tries a value as the key of a mapping. Then it reports that value inside itself.
    if (count === 1 && waiting[firstPart]!.value === result) return waiting.pop()!;
    if (count === 0 && this.source.text[offset] === '*') return this.aliasAt(offset, result);
    if (isCollection(result)) return this.collectionAt(offset, result, waiting.splice(firstPart));
    if (count > 0) waiting.length = firstPart;
    return new YamlNode(offset, result);
  }

  private collectionAt(offset: number, value: Extract<Json, object>, parts: YamlNode[]): YamlCollection {
    const node = new YamlCollection(offset, value, parts);
    if (node.height() > LIMITS.depth) throw tooDeep(this.source, offset);
    if (Array.isArray(value)) return node;
    for (const { key } of node.entries()) {
      if (key.height() > 0)
        this.fail(key, 'invalid YAML: a key must be text', 'If this is a template, render it first.');
    }
    if (this.uniqueKeys && this.openOffsets.length > 0) this.checkUnique(node);
    return node;
  }

  private aliasAt(offset: number, result: Json): YamlNode {
    const alias = isCollection(result)
      ? this.anchored.get(result)?.aliasAt(offset)
      : new YamlNode(offset, result);
    // A list or a mapping is noted when it ends, so an alias that is inside its own anchor finds nothing.
    if (!alias) return this.fail({ offset }, 'invalid YAML: this alias is inside its own anchor');
    this.aliasedValues += alias.size();
    if (this.aliasedValues <= LIMITS.aliasedValues) return alias;
    const limit = number(LIMITS.aliasedValues);
    return this.fail(alias, `aliases expand to more than ${limit} values, which is the limit`);
  }

  /** kubectl lets the last one win, and charts rely on that. But at the top it would hide a whole object. */
  private checkUnique(node: YamlNode, suggestion?: string): void {
    if (!(node instanceof YamlCollection) || Array.isArray(node.value)) return;
    const names = new Set<string>();
    for (const { key } of node.entries()) {
      const name = keyText(key);
      if (names.has(name)) this.fail(key, 'this key is repeated', suggestion);
      if (name !== MERGE_KEY) names.add(name);
    }
  }

  private fail({ offset }: { offset: number }, problem: string, suggestion?: string): never {
    throw new SourceError(this.source, offset, problem, suggestion);
  }
}
