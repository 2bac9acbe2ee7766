// js-yaml gives only values. This listens as it reads, notes where each value is, and enforces the limits.
import type { State } from 'js-yaml';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';
import {
  documentAt,
  LIMITS,
  longNameCheck,
  offsetOf,
  SourceError,
  tooDeep,
  type NameCheck,
  type Source,
  type SourceDocument,
  type SourceNode,
} from './source.js';

export interface YamlOptions {
  /** Where a repeated key is refused. Elsewhere the last one wins, as in kubectl. The default is `top`. */
  readonly uniqueKeys?: 'everywhere' | 'top' | 'nowhere';
  /** In YAML 1.1, which kubectl and the API server read, `yes` is true and `0755` is octal. */
  readonly version?: '1.1';
}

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

class YamlNode implements SourceNode {
  /** A colon comes next, so the following node is its value. */
  isKey = false;
  declare private children?: Map<string, SourceNode>;

  constructor(
    readonly offset: number,
    readonly value: Json,
    /** A list's items, or a mapping's keys and values, in the order of the file. An alias has none. */
    readonly parts?: readonly YamlNode[],
  ) {}

  /** A mapping's keys, or a list's items, each with the node after its colon. */
  *entries(): Generator<[YamlNode, YamlNode | undefined]> {
    const { parts = [] } = this;
    for (let index = 0; index < parts.length; index++)
      yield [parts[index]!, parts[index]!.isKey ? parts[++index] : undefined];
  }

  child(name: string): SourceNode | undefined {
    return (this.children ??= new Map(this.named())).get(name);
  }

  private *named(): Generator<[string, SourceNode]> {
    const items = Array.isArray(this.value) ? this.value : undefined;
    let index = 0;
    for (const [key, value] of this.entries()) {
      // js-yaml reports no node for some empty items.
      while (key.value !== null && items?.[index] === null) index++;
      if (items) yield [String(index++), key];
      else yield [keyText(key), { offset: key.offset, child: (name) => value?.child(name) }];
    }
  }
}

export class TreeBuilder {
  readonly documents: SourceDocument[] = [];
  /** The offset of the latest value that has begun. */
  lastStart = 0;
  /** The nodes that are read, but whose list or mapping has not ended yet. */
  private readonly waiting: YamlNode[] = [];
  /** For each open node: where it starts, and how many nodes were waiting then. */
  private readonly opened: { readonly offset: number; readonly firstPart: number }[] = [];
  /** The lists and mappings that have an anchor, and have ended. */
  private readonly anchored = new Set<Json>();
  private skipped = { from: -1, to: -1 };
  /** Of the current document: its values as written, and whether it may pass a limit once it is expanded. */
  private written = 0;
  private mayExceed = false;
  /** How many more values aliases may add. */
  private allowance: number = LIMITS.aliasedValues;
  private readonly checkName: NameCheck;

  constructor(
    private readonly source: Source,
    private readonly options: YamlOptions,
  ) {
    this.checkName = longNameCheck(source);
  }

  open(state: State): void {
    const offset = this.nextAfter(state);
    // Besides the lists and mappings, js-yaml opens the innermost value, and opens some values twice.
    if (this.opened.push({ offset, firstPart: this.waiting.length }) > LIMITS.depth + 3)
      throw tooDeep(this.source, offset);
    if (offset < this.source.text.length) this.lastStart = offset;
  }

  close(state: State & { anchor?: string | null; tag?: string | null }): void {
    const { input, position, lineStart, anchor, tag } = state;
    const { offset, firstPart } = this.opened.pop()!;
    const isKey = input[this.nextAfter(state)] === ':';
    // A key such as `1.10` is text, and packs rely on that. js-yaml would make it a number, and then "1.1".
    if (isKey && state.kind === 'scalar' && typeof state.result !== 'string' && !/[!&]/.test(input[offset]!))
      state.result = input.slice(offset, position).trim();
    const node = this.nodeAt(offset, (state.result ?? null) as Json, firstPart);
    node.isKey = isKey;
    // A quote that is not closed runs on to the next opening quote, which has text right after it.
    const isQuoted = typeof node.value === 'string' && `"'`.includes(input.charAt(offset));
    if (isQuoted && lineStart > offset && /[^\s,:#\]}\0]/.test(input.charAt(position)))
      throw new SourceError(this.source, offset, 'invalid YAML: a quote is not closed');
    if (isKey && typeof node.value === 'string') this.checkName(node.value, offset);
    if (tag) this.checkName(tag, offset);
    if (anchor) this.checkName(anchor, offset);
    if (anchor && isCollection(node.value)) this.anchored.add(node.value);
    const parent = this.opened.at(-1);
    if (!parent) return this.endDocument(node);
    // At the end of a document, js-yaml looks for one more key, and reports an empty node.
    const isValue = this.waiting.length > parent.firstPart && this.waiting.at(-1)!.isKey;
    if (isValue || position > offset || position !== lineStart) this.waiting.push(node);
  }

  /** Many values can end at one place, before a long run of comments, so that is skipped only once. */
  private nextAfter({ position }: State): number {
    if (position !== this.skipped.from)
      this.skipped = { from: position, to: skipBlanks(this.source.text, position) };
    return this.skipped.to;
  }

  /** Takes the waiting nodes from `firstPart` on as its parts. */
  private nodeAt(offset: number, value: Json, firstPart: number): YamlNode {
    const { waiting } = this;
    // js-yaml first tries a value as the key of a mapping. Then it reports that value inside itself.
    if (waiting.length === firstPart + 1 && waiting[firstPart]!.value === value) return waiting.pop()!;
    const parts = waiting.length > firstPart ? waiting.splice(firstPart) : undefined;
    const isAlias = !parts && this.source.text[offset] === '*';
    if (isAlias && isCollection(value) && !this.anchored.has(value))
      throw new SourceError(this.source, offset, 'invalid YAML: this alias is inside its own anchor');
    if (!isAlias) this.written += weightOf(value);
    // In `[a: [b: c]]`, each node that is open stands for two levels.
    this.mayExceed ||= isAlias || this.opened.length >= LIMITS.depth / 2;
    const node = new YamlNode(offset, value, isCollection(value) ? parts : undefined);
    if (node.parts && !Array.isArray(value)) this.checkKeys(node);
    return node;
  }

  private checkKeys(mapping: YamlNode): void {
    const key = mapping.parts?.find((part, at, all) => isCollection(part.value) && !all[at - 1]?.isKey);
    const advice = 'If this is a template, render it first.';
    if (key) throw new SourceError(this.source, key.offset, 'invalid YAML: a key must be text', advice);
    if (this.options.uniqueKeys === 'everywhere' && this.opened.length > 0) this.checkUnique(mapping);
  }

  private checkUnique(mapping: YamlNode, advice?: string): void {
    const names = new Set<string>();
    for (const [key] of mapping.entries()) {
      const name = keyText(key);
      if (names.has(name)) throw new SourceError(this.source, key.offset, 'this key is repeated', advice);
      if (name !== '<<') names.add(name);
    }
  }

  private endDocument(root: YamlNode): void {
    const { value } = root;
    // Charts rely on a repeated key. But at the top it would hide a whole object.
    if (this.options.uniqueKeys !== 'nowhere' && !Array.isArray(value))
      this.checkUnique(root, 'Put "---" between two documents.');
    if (this.mayExceed) {
      this.allowance += this.written;
      this.checkExpanded(root, value, []);
    }
    [this.written, this.mayExceed] = [0, false];
    if (value !== null) this.documents.push(documentAt(this.source, value, root));
  }

  /** Goes through the value as its users will, which is once for each alias. */
  private checkExpanded(root: YamlNode, value: Json | undefined, path: (string | number)[]): void {
    this.allowance -= weightOf(value);
    if (this.allowance < 0) {
      const problem = `aliases expand to more than ${number(LIMITS.aliasedValues)} values, which is the limit`;
      throw new SourceError(this.source, offsetOf(root, path), problem);
    }
    if (!isCollection(value)) return;
    if (path.length === LIMITS.depth) throw tooDeep(this.source, offsetOf(root, path));
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (typeof key === 'string') this.allowance -= weightOf(key);
      path.push(key);
      this.checkExpanded(root, child, path);
      path.pop();
    }
  }
}

function isCollection(value: Json | undefined): value is Extract<Json, object> {
  return typeof value === 'object' && value !== null;
}

function weightOf(value: Json | undefined): number {
  return typeof value === 'string' ? 1 + Math.floor(value.length / LIMITS.charactersPerValue) : 1;
}

function keyText({ value }: YamlNode): string {
  return isCollection(value) ? '' : String(value);
}
