import { field, listField, textField, type Json } from '../model/object.js';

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

/** A LabelSelector, which selects everything when it is empty. */
export function selects(selector: Json | undefined, labels: Labels): boolean {
  return (
    Object.entries(labelsAt(selector, 'matchLabels')).every(([key, value]) => labels[key] === value) &&
    listField(selector, 'matchExpressions').every((expression) => {
      const value = textField(labels, textField(expression, 'key') ?? '');
      const listed = value !== undefined && listField(expression, 'values').includes(value);
      const operator = textField(expression, 'operator');
      if (operator === 'In' || operator === 'NotIn') return listed === (operator === 'In');
      return (value !== undefined) === (operator === 'Exists');
    })
  );
}
