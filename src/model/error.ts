import { ERROR_CODES, type ErrorCode } from './codes.js';
import type { PlanDocument, RestorePlanDocument } from './documents.js';

export const EXIT = {
  ok: 0,
  error: 1,
  usage: 2,
  refused: 3,
  incomplete: 4,
  SIGHUP: 129,
  SIGINT: 130,
  SIGTERM: 143,
} as const;

/** A failure that the user can act on: what happened, and what to do next. Printed without a stack. */
export class SafeDeleteError extends Error {
  override name = 'SafeDeleteError';
  /** Where a call of the library refuses a plan: that plan, with its refusals and hazards. */
  document?: PlanDocument | RestorePlanDocument;

  constructor(
    message: string,
    /** One line each: details, next steps, commands to paste. */
    readonly suggestions: readonly string[] = [],
    readonly code: ErrorCode = 'failed',
  ) {
    super(message);
  }

  get exitCode(): number {
    return ERROR_CODES[this.code];
  }
}

/** Gives this code to each failure of the work that has none more particular than `failed`. */
export async function withCode<T>(code: ErrorCode, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof SafeDeleteError) || error.code !== 'failed') throw error;
    throw new SafeDeleteError(error.message, error.suggestions, code);
  }
}

export function usageError(message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(message, suggestions, 'usage');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
