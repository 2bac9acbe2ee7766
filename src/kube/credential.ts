/** What a request is authenticated with: a header, a client certificate, or both. */
export interface Credential {
  readonly authorization?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly expiresAt?: number;
}
