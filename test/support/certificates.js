// Throwaway certificates, each from an authority of its own.
import { KeyObject } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import {
  BasicConstraintsExtension,
  SubjectAlternativeNameExtension,
  X509CertificateGenerator,
} from '@peculiar/x509';
import { scratchDirectory } from './scratch.js';

const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** Gives the paths of the authority's certificate, and of a certificate and key for `user`. */
export async function createClientCertificate(user) {
  const { ca, cert, key } = await issue('CN=clients', `O=system:masters, CN=${user}`);
  const directory = scratchDirectory('certificates');
  const save = (name, pem) => {
    writeFileSync(join(directory, name), pem);
    return join(directory, name);
  };
  return { ca: save('ca.crt', ca), cert: save('user.crt', cert), key: save('user.key', key) };
}

/** Gives `{ ca, cert, key }` as PEM text, for these host names and addresses. */
export function createServerCertificate(hosts) {
  const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }));
  return issue('CN=servers', `CN=${hosts[0]}`, [new SubjectAlternativeNameExtension(names)]);
}

async function issue(issuer, subject, extensions) {
  const newKeys = () => crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const [authority, holder] = await Promise.all([newKeys(), newKeys()]);
  const sign = async (fields) =>
    `${await X509CertificateGenerator.create({ issuer, signingKey: authority.privateKey, signingAlgorithm, ...fields })}\n`;
  const isAuthority = new BasicConstraintsExtension(true);
  return {
    ca: await sign({ subject: issuer, publicKey: authority.publicKey, extensions: [isAuthority] }),
    cert: await sign({ subject, publicKey: holder.publicKey, extensions }),
    key: KeyObject.from(holder.privateKey).export({ type: 'pkcs8', format: 'pem' }),
  };
}
