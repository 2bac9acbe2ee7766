import type { ErrorCode } from '../model/codes.js';
import { SafeDeleteError } from '../model/error.js';

const ERROR_CODES: Readonly<Record<number, ErrorCode>> = {
  0: 'unreachable',
  401: 'unauthorized',
  403: 'forbidden',
};

/** A request that the server refused, or that never got an answer. */
export class ApiError extends SafeDeleteError {
  constructor(
    message: string,
    /** The HTTP status, or 0 where there was no response. */
    readonly status: number,
    suggestions: readonly string[] = [],
    /** The paths of the fields that the server found invalid. */
    readonly fields: readonly string[] = [],
  ) {
    super(message, suggestions, ERROR_CODES[status] ?? 'api');
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Throws an error after which nothing else can be read either: there is no connection, or no valid credential. */
export function unlessCutOff(error: unknown): unknown {
  if (hasStatus(error, 0, 401)) throw error;
  return error;
}
