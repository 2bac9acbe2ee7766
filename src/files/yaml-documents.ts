// js-yaml 4 builds the values. Like kubectl, and unlike its version 5 or the `yaml` package, it accepts a
// quoted string or a list in brackets whose later lines are not indented.
import { loadAll, YAMLException, type EventType, type State } from 'js-yaml';
import { isObject, type Json } from '../model/object.js';
import { number } from '../model/words.js';
import {
  documentAt,
  LIMITS,
  nameTooLong,
  SourceError,
  tooDeep,
  type Source,
  type SourceDocument,
} from './source.js';
import { yamlFault, type FaultContext } from './yaml-faults.js';
import { keyText, YamlNode } from './yaml-node.js';
import { SCHEMA } from './yaml-schema.js';

const MERGE_KEY = '<<';

/** The depth and the repeated keys are checked here instead, where the rule and the message are ours. */
const OPTIONS = { schema: SCHEMA, json: true, maxDepth: Infinity, maxTotalMergeKeys: LIMITS.aliasedValues };

export function parseYaml(source: Source, uniqueKeys: boolean): SourceDocument[] {
  const tree = new TreeBuilder(source, uniqueKeys);
  try {
    loadAll(source.text, null, { ...OPTIONS, listener: (event, state) => tree.listen(event, state) });
  } catch (error) {
    // js-yaml checks a tag with a regular expression, which overflows the stack on one of many megabytes.
    if (error instanceof RangeError) throw nameTooLong(source, tree.faultContext().current);
    throw error instanceof YAMLException ? yamlFault(source, error, tree.faultContext()) : error;
  }
  return tree.roots.filter(({ value }) => value !== null).map((root) => documentAt(source, root.value, root));
}

const SIGNIFICANT = /[^ \t\n]/g;

/** The offset of the next character that is neither white space nor part of a comment. */
function skipBlanks(text: string, from: number): number {
  for (let offset = from; offset !== -1; offset = text.indexOf('\n', offset)) {
    SIGNIFICANT.lastIndex = offset;
    if (!SIGNIFICANT.test(text)) break;
    offset = SIGNIFICANT.lastIndex - 1;
    if (text[offset] !== '#') return offset;
  }
  return text.length;
}

function isTooLong(name: Json | undefined): boolean {
  return typeof name === 'string' && name.length > LIMITS.nameCharacters;
}

function endsInsideText(text: string, start: number, end: number): boolean {
  return `"'`.includes(text.charAt(start)) && /[^\s,:#\]}\0]/.test(text.charAt(end));
}

/** Notes where each value is as js-yaml reads it, and stops the reading at a limit or a bad key. */
class TreeBuilder {
  readonly roots: YamlNode[] = [];
  private readonly open: { offset: number; parts: YamlNode[] }[] = [];
  private readonly anchored = new Map<Json, YamlNode>();
  private readonly previous = { start: 0, end: 0 };
  private skipped = { from: -1, to: -1 };
  private aliasedValues = 0;

  constructor(
    private readonly source: Source,
    private readonly uniqueKeys: boolean,
  ) {}

  listen(event: EventType, state: State & { anchor?: string | null; tag?: string | null }): void {
    const { input, position } = state;
    // Many values can end at one place, before a long run of comments.
    if (position !== this.skipped.from) this.skipped = { from: position, to: skipBlanks(input, position) };
    const next = this.skipped.to;
    if (event === 'open') {
      // Besides the lists and mappings, js-yaml opens the innermost value, and opens some values twice.
      if (this.open.push({ offset: next, parts: [] }) > LIMITS.depth + 3) throw tooDeep(this.source, next);
      return;
    }
    const { offset, parts } = this.open.pop()!;
    const value = (state.result ?? null) as Json;
    // js-yaml first tries a value as the key of a mapping. Then it reports that value inside itself.
    const inner = parts.length === 1 && parts[0]!.value === value ? parts[0] : undefined;
    const node = inner ?? this.newNode(offset, value, parts, input[offset] === '*');
    // A quote that is not closed runs on to the next opening quote, which has text right after it.
    if (
      typeof value === 'string' &&
      parts.length === 0 &&
      state.lineStart > offset &&
      endsInsideText(input, offset, position)
    )
      this.fail(node, 'invalid YAML: a quote is not closed');
    node.isKey = input[next] === ':';
    if (isTooLong(state.anchor) || isTooLong(state.tag) || (node.isKey && isTooLong(value)))
      throw nameTooLong(this.source, offset);
    if (state.anchor) this.anchored.set(value, node);
    if (position > offset) [this.previous.start, this.previous.end] = [offset, position];
    const parent = this.open.at(-1);
    if (!parent && !this.source.applied) this.checkUnique(node, 'Put "---" between two documents.');
    (parent?.parts ?? this.roots).push(node);
  }

  faultContext(): FaultContext {
    return { current: this.open.at(-1)?.offset ?? 0, previous: this.previous };
  }

  private newNode(offset: number, value: Json, parts: YamlNode[], startsWithStar: boolean): YamlNode {
    const node = new YamlNode(offset, value, parts);
    if (startsWithStar && parts.length === 0) this.measureAlias(node);
    if (node.height > LIMITS.depth) throw tooDeep(this.source, offset);
    if (!isObject(value)) return node;
    for (const { key } of node.entries()) {
      if (key.height > 0)
        this.fail(key, 'invalid YAML: a key must be text', 'If this is a template, render it first.');
    }
    if (this.uniqueKeys && this.open.length > 0) this.checkUnique(node);
    return node;
  }

  private measureAlias(alias: YamlNode): void {
    // A list or a mapping is noted when it ends, so an alias that is inside its own anchor finds nothing.
    const target = alias.height > 0 ? this.anchored.get(alias.value) : alias;
    if (!target) return this.fail(alias, 'invalid YAML: this alias is inside its own anchor');
    [alias.size, alias.height] = [target.size, target.height];
    this.aliasedValues += alias.size;
    if (this.aliasedValues <= LIMITS.aliasedValues) return;
    const limit = number(LIMITS.aliasedValues);
    this.fail(alias, `aliases expand to more than ${limit} values, which is the limit`);
  }

  /** kubectl lets the last one win, and charts rely on that. But at the top it would hide a whole object. */
  private checkUnique(node: YamlNode, suggestion?: string): void {
    if (!isObject(node.value)) return;
    const names = new Set<string>();
    for (const { key } of node.entries()) {
      const name = keyText(key);
      if (names.has(name)) this.fail(key, 'this key is repeated', suggestion);
      if (name !== MERGE_KEY) names.add(name);
    }
  }

  private fail({ offset }: YamlNode, problem: string, suggestion?: string): never {
    throw new SourceError(this.source, offset, problem, suggestion);
  }
}
