// The certificate authorities that are trusted where a kubeconfig names none. kubectl trusts the system's, and Node
// only those that it was built with.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { systemCertsSync } from 'system-ca';
import { once } from '../model/collections.js';

/** Node has this from 22.15. */
type WithStore = typeof tls & { getCACertificates?: (type: 'system') => string[] };

const HAS_NATIVE_STORE = process.platform === 'darwin' || process.platform === 'win32';

export const defaultTrust = once((): tls.SecureContextOptions => ({
  // Node's own are for a system that has none, such as a minimal container.
  ca: [...tls.rootCertificates, ...systemAuthorities(), ...extraAuthorities()],
  // Go trusts any certificate in the system's files. A native store also has intermediates that nobody vouched for.
  allowPartialTrustChain: !HAS_NATIVE_STORE,
}));

const defaultContext = once(() => tls.createSecureContext(defaultTrust()));

/** The TLS options for a proxy or a download. Parsing hundreds of certificates is spared where there is no TLS. */
export function trustFor({ protocol }: URL): { secureContext?: tls.SecureContext } {
  return protocol === 'https:' ? { secureContext: defaultContext() } : {};
}

function systemAuthorities(): string[] {
  // system-ca reads those stores with native addons, which a bundle cannot carry.
  if (HAS_NATIVE_STORE) return (tls as WithStore).getCACertificates?.('system') ?? [];
  try {
    return systemCertsSync();
  } catch {
    // It throws where the system has no certificates.
    return [];
  }
}

/** Node leaves these out of a context that is given any others. */
function extraAuthorities(): string[] {
  const path = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return path ? [readFileSync(path, 'utf8')] : [];
  } catch {
    // Node has warned of this file at its start.
    return [];
  }
}
