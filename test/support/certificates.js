// A throwaway certificate authority for clients.
import { KeyObject } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BasicConstraintsExtension, X509CertificateGenerator } from '@peculiar/x509';
import { scratchDirectory } from './scratch.js';

const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** Gives the paths of the authority's certificate, and of a certificate and key for `user`. */
export async function createClientCertificate(user) {
  const newKeys = () => crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const [authority, client] = await Promise.all([newKeys(), newKeys()]);
  const issue = (subject, { publicKey }, extensions) =>
    X509CertificateGenerator.create({
      subject,
      issuer: 'CN=clients',
      publicKey,
      signingKey: authority.privateKey,
      signingAlgorithm,
      extensions,
    });

  const directory = scratchDirectory('certificates');
  const save = (name, pem) => {
    writeFileSync(join(directory, name), `${pem}\n`);
    return join(directory, name);
  };
  return {
    ca: save('ca.crt', await issue('CN=clients', authority, [new BasicConstraintsExtension(true)])),
    cert: save('user.crt', await issue(`O=system:masters, CN=${user}`, client)),
    key: save('user.key', KeyObject.from(client.privateKey).export({ type: 'pkcs8', format: 'pem' })),
  };
}
