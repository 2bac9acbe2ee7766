// A throwaway certificate authority for clients. Node cannot sign certificates, so this runs openssl.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchDirectory } from './scratch.js';

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -pkeyopt ec_param_enc:named_curve -nodes';

/** Gives the paths of the authority's certificate, and of a certificate and key for `user`. */
export function createClientCertificate(user) {
  const cwd = scratchDirectory('certificates');
  const openssl = (args) => execFileSync('openssl', args.split(' '), { cwd, stdio: 'pipe' });
  openssl(`req -x509 ${NEW_KEY} -subj /CN=clients -keyout ca.key -out ca.crt`);
  openssl(`req ${NEW_KEY} -subj /O=system:masters/CN=${user} -keyout user.key -out user.csr`);
  openssl('x509 -req -sha256 -in user.csr -CA ca.crt -CAkey ca.key -set_serial 1 -out user.crt');
  return { ca: join(cwd, 'ca.crt'), cert: join(cwd, 'user.crt'), key: join(cwd, 'user.key') };
}
