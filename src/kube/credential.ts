/** So that a failing plugin is not run again for each queued request. */
const RENEWAL_PAUSE_MS = 5000;

/** What a request is authenticated with: a header, a client certificate, or both. */
export interface Credential {
  readonly authorization?: string;
  /** Others that an authenticator sets, with their names in lower case. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly cert?: string;
  readonly key?: string;
  readonly expiresAt?: number;
}

export type CredentialSource = () => Credential | Promise<Credential>;

/** Fetches a credential once for all requests, and again when it expires or is rejected. */
export class CredentialCache {
  private current?: Credential;
  private pending?: Promise<Credential>;
  private failedAt?: number;
  private pausedUntil = 0;

  constructor(private readonly source: CredentialSource) {}

  /** The credential, if it is at hand and still good. */
  peek(): Credential | undefined {
    const expiresAt = this.current?.expiresAt;
    return expiresAt !== undefined && Date.now() >= expiresAt ? undefined : this.current;
  }

  fetch(): Promise<Credential> {
    if (this.failedAt !== undefined && performance.now() - this.failedAt > RENEWAL_PAUSE_MS) {
      this.pending = this.failedAt = undefined;
    }
    return (this.pending ??= Promise.resolve()
      .then(this.source)
      .then(
        (credential) => {
          this.pending = undefined;
          return (this.current = credential);
        },
        (error: unknown) => {
          this.failedAt = performance.now();
          throw error;
        },
      ));
  }

  accepted(credential: Credential): void {
    if (credential === this.current) this.pausedUntil = 0;
  }

  /** After a 401. Says whether there will be another credential to try. */
  rejected(credential: Credential): boolean {
    if (credential !== this.current) return true;
    if (performance.now() < this.pausedUntil) return false;
    this.pausedUntil = performance.now() + RENEWAL_PAUSE_MS;
    this.current = undefined;
    return true;
  }
}
