import type { ClientWarning } from '../kube/client.js';
import { type ResourceType, typeName } from '../model/object.js';

export interface WarningFilter {
  readonly onWarning: (warning: ClientWarning) => void;
  /** Names the roots' types, which are known only after they have been read. */
  askedFor(types: readonly ResourceType[]): void;
}

/**
 * Passes on, once each, the warnings that `kubectl delete` would have shown, and those about any other delete. A run
 * also reads every type and patches its members, and what the server says to that is not what the user asked about.
 */
export function filterWarnings(show: (text: string) => void): WarningFilter {
  const shown = new Set<string>();
  const asked = new Set<string>();
  /**
   * By type: the warnings that reads brought, such as a deprecation. Deletes bring the same ones, which are shown only
   * for the roots' types.
   */
  const aboutType = new Map<string, Set<string>>();

  function showOnce(text: string): void {
    if (!shown.has(text)) show(text);
    shown.add(text);
  }

  return {
    onWarning({ text, request }) {
      if (!request) return showOnce(text);
      const type = typeName(request.type);
      if (request.method === 'GET') {
        if (asked.has(type)) showOnce(text);
        else aboutType.set(type, (aboutType.get(type) ?? new Set<string>()).add(text));
      } else if (request.method === 'DELETE' && !aboutType.get(type)?.has(text)) {
        showOnce(text);
      }
    },
    askedFor(types) {
      for (const type of new Set(types.map(typeName))) {
        asked.add(type);
        aboutType.get(type)?.forEach(showOnce);
      }
    },
  };
}
