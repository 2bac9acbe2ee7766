// A URL on the command line can hold a password or a token, so it passes through here before it is printed.

const REDACTED = 'REDACTED';

/** Any scheme. Before it, kustomize allows `git::`, and the flag parser drops spaces and quotes. */
const URL_PARTS = /^([\s"']*(?:git::)?[a-z][a-z\d+.-]*:\/\/)(.*)$/is;
const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[^:]*)(:\d+)?$/i;

/** Names a branch or a tag, for kustomize and for Git servers. Any other parameter may be a token. */
const HARMLESS_PARAMETER = /^ref=[\w./-]*$/;

export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** The text itself, unless it is a URL with a login, a query or a fragment. It need not be a valid one. */
export function redactUrl(text: string): string {
  const [, scheme, rest = ''] = URL_PARTS.exec(text) ?? [];
  if (!scheme) return text;
  const [authority = ''] = rest.split(/[/?#]/);
  const loginEnd = authority.lastIndexOf('@') + 1;
  // A password with an unescaped "/", "?" or "#" in it runs on to a later "@", and so may a token in the query.
  const mayHaveLogin = loginEnd > 0 || !HOST_AND_PORT.test(authority);
  if (mayHaveLogin && rest.includes('@', authority.length)) return `${scheme}${REDACTED}@${REDACTED}`;
  const login = rest.slice(0, loginEnd);
  const [, place = '', query, fragment] = /^([^?#]*)(?:\?([^#]*))?(#.*)?$/s.exec(rest.slice(loginEnd)) ?? [];
  const parameters = query?.split('&').map((one) => (HARMLESS_PARAMETER.test(one) ? one : REDACTED));
  return [
    scheme,
    login === '' || login === 'git@' ? login : `${REDACTED}@`,
    place,
    parameters ? `?${[...new Set(parameters)].join('&')}` : '',
    fragment ? `#${REDACTED}` : '',
  ].join('');
}

/** For another program's message. */
export function redactUrlsIn(message: string): string {
  return message.replace(/\b[a-z][a-z\d+.-]{0,20}:\/\/\S*[^\s'":,.)]/gi, redactUrl);
}

/** Whether it was pasted from a printed command, and still lacks what was left out of that. */
export function isRedacted(text: string): boolean {
  return URL_PARTS.test(text) && new RegExp(`//${REDACTED}@|[?&]${REDACTED}(&|#|$)`).test(text);
}
