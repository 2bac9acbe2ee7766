export interface RerunChange {
  /** The types and names, in place of those that were given. */
  readonly words?: readonly string[];
  /** Flags as they are typed. They replace the same flags, and those that they conflict with. */
  readonly add?: readonly string[];
  /** The names of flags to leave out. */
  readonly drop?: readonly string[];
}

/** Whoever made the request, at the command line or through the library. */
export interface Caller {
  /** Tells of progress. */
  note(message: string): void;
  /** Tells of something that the caller may have to act on, and that no plan has. */
  warn(message: string): void;
  /** The request as a command to paste, with some flags changed. */
  rerun(change?: RerunChange): string;
}
