import { field, type Json } from '../model/object.js';

export type Labels = Readonly<Record<string, string>>;

export function labelsAt(value: Json | undefined, ...path: string[]): Labels {
  const found = field(value, ...path);
  return typeof found === 'object' && found !== null ? (found as Labels) : {};
}

/** An empty selector selects nothing here, as on a Service. */
export function hasLabels(labels: Labels, wanted: Labels): boolean {
  const pairs = Object.entries(wanted);
  return pairs.length > 0 && pairs.every(([key, value]) => labels[key] === value);
}
