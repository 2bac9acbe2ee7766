import { field, listField, textField, type Json } from './object.js';

/** Whether labels satisfy a Kubernetes label selector. An empty or absent one selects everything. */
export function matchesSelector(
  selector: Json | undefined,
  labels: Readonly<Record<string, string>>,
): boolean {
  const exact = Object.entries(field(selector, 'matchLabels') ?? {});
  return (
    exact.every(([key, value]) => textField(labels, key) === value) &&
    listField(selector, 'matchExpressions').every((expression) => {
      const value = textField(labels, textField(expression, 'key') ?? '');
      const listed = value !== undefined && listField(expression, 'values').includes(value);
      switch (textField(expression, 'operator')) {
        case 'In':
          return listed;
        case 'NotIn':
          return !listed;
        case 'Exists':
          return value !== undefined;
        default:
          return value === undefined;
      }
    })
  );
}
