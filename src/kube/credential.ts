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
