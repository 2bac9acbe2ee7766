// The server reads `-l` for a selection. With manifests it picks among their own labels, as in kubectl, so it is read here.
import { usageError } from '../model/error.js';
import type { JsonObject } from '../model/object.js';

const KEY = String.raw`[\w./-]+`;
const VALUE = String.raw`[\w.-]*`;
const PRESENCE = new RegExp(String.raw`^(!?) ?(${KEY})$`);
const EQUALITY = new RegExp(String.raw`^(${KEY}) ?(==?|!=) ?(${VALUE})$`);
const SET = new RegExp(String.raw`^(${KEY}) (in|notin) ?\(([\w., -]*)\)$`);

/** In the form that `matchesSelector` takes. */
export function parseLabelSelector(text: string): JsonObject {
  const terms = text.replace(/\s+/g, ' ').split(/,(?![^(]*\))/);
  return { matchExpressions: terms.map((term) => parseTerm(term.trim())) };
}

function parseTerm(term: string): JsonObject {
  const [, not, present] = PRESENCE.exec(term) ?? [];
  if (present) return { key: present, operator: not ? 'DoesNotExist' : 'Exists' };
  const [, key, sign, list = ''] = EQUALITY.exec(term) ?? SET.exec(term) ?? [];
  const values = list.split(',').map((value) => value.trim());
  if (!key || values.some((value) => value.includes(' '))) {
    throw usageError(
      `"${term}" is not a label selector`,
      'Write KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY.',
    );
  }
  return { key, operator: sign === '!=' || sign === 'notin' ? 'NotIn' : 'In', values };
}
