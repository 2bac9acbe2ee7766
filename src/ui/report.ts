// What an operation hands to the user's screen, and the one choice of format.
import { yamlText } from '../files/yaml-text.js';
import type { Diagnosis } from '../model/diagnosis.js';
import type { EventFields } from '../model/documents.js';
import type { Ask } from '../model/event.js';
import type { ObjectRef } from '../model/object.js';
import type { OutputFormat } from '../model/options.js';
import { jsonText, printable } from '../model/safe-text.js';
import { eventRecord } from './document.js';
import { dotLines, mermaidLines, type Graph } from './graph.js';
import type { Keyboard } from './keyboard.js';
import type { Style } from './style.js';

/** A plan, a result or the like. The flags admit only the formats that it has a function for. */
export interface Report<Value = unknown> {
  /** As the event that carries it is called. */
  readonly type: string;
  readonly value: Value;
  lines(style: Style): string[];
  /** For whoever follows the run on stderr, where that differs. */
  briefLines?(style: Style): string[];
  document?(): object;
  /** What `-o name` lists. */
  subjects?(): readonly ObjectRef[];
  graph?(): Graph;
  /** For stderr, where stdout gets a format that is not text, and so leaves this out. */
  aside?(style: Style, format: OutputFormat): string[];
  question?(): Question;
}

export interface Question {
  /** To be answered with a yes. */
  readonly text: string;
  /** To be typed instead, where there are hazards. `caveat` follows the request for it. */
  readonly word?: string;
  readonly caveat?: string;
  /** The cluster, said again if the report has scrolled out of sight. */
  readonly where?: string;
}

/** The events of a run: as data, and for the screen. */
export interface Feed<Event> {
  fields(event: Event): EventFields;
  show(output: OutputFormat, keyboard: Keyboard): Promise<Display<Event>>;
}

export interface Display<Event> {
  emit(event: Event): void;
  readonly ask?: Ask;
  /** Whether stderr has had this diagnosis, as it is now. */
  hasShown?(diagnosis: Diagnosis): boolean;
  close(): Promise<void>;
}

export function isDocument(format: OutputFormat): boolean {
  return format === 'json' || format === 'yaml' || format === 'jsonl';
}

export function formatReport(report: Report, format: OutputFormat, style: Style): string {
  const joined = (lines: readonly string[] = []): string => lines.map((line) => `${line}\n`).join('');
  const document = isDocument(format) ? report.document?.() : undefined;
  switch (format) {
    case 'tree':
    case 'wide':
      return joined(report.lines({ ...style, wide: format === 'wide' }));
    case 'json':
      return joined(document && [jsonText(document, 2)]);
    case 'jsonl':
      return joined(document && [jsonText(eventRecord(report.type, { document }))]);
    case 'yaml':
      return document ? yamlText(document) : '';
    case 'name':
      return joined(report.subjects?.().map(kubectlName));
    case 'dot':
    case 'mermaid':
      return joined(report.graph && (format === 'dot' ? dotLines : mermaidLines)(report.graph()));
  }
}

/** As `kubectl get -o name` prints it. */
function kubectlName({ type, name }: ObjectRef): string {
  return printable(`${type.kind.toLowerCase()}${type.group && `.${type.group}`}/${name}`);
}
