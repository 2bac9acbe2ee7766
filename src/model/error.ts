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
  constructor(
    message: string,
    /** One line each: details, next steps, commands to paste. */
    readonly suggestions: readonly string[] = [],
    readonly exitCode: number = EXIT.error,
  ) {
    super(message);
  }
}

export function usageError(message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(message, suggestions, EXIT.usage);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
