import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from 'chai';
import { listUntrusted, Unreadable } from '../../../src/kube/untrusted.ts';
import { createClientCertificate } from '../../support/certificates.js';
import { scratchDirectory } from '../../support/scratch.js';

const TOKEN = 'hush-hush';

describe("another cluster's kubeconfig", () => {
  let server, files, answer, requests;

  before(async () => {
    files = await createClientCertificate('workload');
    const tls = { cert: readFileSync(files.cert), key: readFileSync(files.key) };
    server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (request, response) => {
      const { method, url, headers, socket } = request;
      requests.push({ method, url, headers, name: socket.getPeerCertificate().subject?.CN });
      const [status, body] = answer(request) ?? [];
      if (status) response.writeHead(status).end(JSON.stringify(body));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
  });
  after(() => {
    server.closeAllConnections();
    server.close();
  });
  beforeEach(() => {
    requests = [];
    answer = () => [200, { kind: 'ServiceList', items: [1] }];
  });

  function kubeconfig(user = { token: TOKEN }, cluster = {}) {
    const address = {
      server: `https://127.0.0.1:${server.address().port}`,
      'insecure-skip-tls-verify': true,
    };
    return JSON.stringify({
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
      clusters: [{ name: 'c', cluster: { ...address, ...cluster } }],
      users: [{ name: 'u', user }],
    });
  }
  const list = (text, options) =>
    listUntrusted(Buffer.from(text), ['services'], { limitMs: 10_000, ...options });
  async function cause(text, options) {
    const lines = [];
    const error = await list(text, { log: (line) => lines.push(line), ...options }).catch((thrown) => thrown);
    expect(error).to.be.instanceOf(Unreadable);
    expect([error.message, ...error.suggestions, ...lines].join()).to.not.match(/hush|127\.0\.0\.1/);
    return error.message;
  }

  it('lists every page with its own certificate, by GET', async () => {
    answer = ({ url }) => {
      const rest = url.includes('continue=next')
        ? { items: [2] }
        : { items: [1], metadata: { continue: 'next' } };
      return [200, { kind: 'ServiceList', ...rest }];
    };
    const data = (path) => readFileSync(path, 'base64');
    const user = { 'client-certificate-data': data(files.cert), 'client-key-data': data(files.key) };
    expect(await list(kubeconfig(user))).to.deep.equal([[1, 2]]);
    expect(requests.map(({ method, name }) => `${method} ${name}`)).to.deep.equal([
      'GET workload',
      'GET workload',
    ]);
  });

  it('runs no plugin', async () => {
    const trace = join(scratchDirectory('plugin'), 'ran');
    const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'touch', args: [trace] };
    expect(await cause(kubeconfig({ exec }))).to.include('credential plugin');
    expect(await cause(kubeconfig({ 'auth-provider': { name: TOKEN } }))).to.include('credential plugin');
    expect(requests).to.deep.equal([]);
    await list(kubeconfig({ exec, token: TOKEN }));
    expect(existsSync(trace)).to.equal(false);
  });

  it('reads no file', async () => {
    for (const key of ['tokenFile', 'client-certificate', 'client-key'])
      expect(await cause(kubeconfig({ [key]: files.key }))).to.include(`local file in ${key}`);
    expect(await cause(kubeconfig(undefined, { 'certificate-authority': files.ca }))).to.include(
      'local file',
    );
    expect(requests).to.deep.equal([]);
    await list(kubeconfig({ tokenFile: files.key, token: TOKEN }));
    expect(requests[0].headers.authorization).to.equal(`Bearer ${TOKEN}`);
  });

  it('is never quoted, however it is broken', async () => {
    const twice = { 'current-context': 'c', contexts: [{ name: TOKEN }, { name: TOKEN }] };
    for (const [text, expected] of [
      [`users:\n- token: "${TOKEN}\n  a: [`, 'not valid YAML'],
      [TOKEN, 'not a YAML mapping'],
      ['', 'no HTTPS server'],
      [JSON.stringify(twice), 'not valid'],
      [kubeconfig(undefined, { server: `http://127.0.0.1:${server.address().port}` }), 'no HTTPS server'],
      [kubeconfig(undefined, { server: `https://[${TOKEN}` }), 'not valid'],
      [kubeconfig({ token: `${TOKEN}\n${TOKEN}` }), 'not valid'],
      [kubeconfig({ 'client-certificate-data': TOKEN, 'client-key-data': TOKEN }), 'not valid'],
      [kubeconfig(undefined, { 'insecure-skip-tls-verify': false }), 'no trusted connection'],
    ])
      expect(await cause(text)).to.include(expected);
  });

  it('takes no failure for an empty list, and does not quote the server', async () => {
    for (const [status, expected] of [
      [200, 'answered 200, and not with a list'],
      [302, 'answered 302'],
      [401, 'does not accept'],
      [403, 'may not list services'],
      [404, 'answered 404'],
    ]) {
      answer = ({ headers }) => [status, { kind: 'Status', message: headers.authorization }];
      expect(await cause(kubeconfig())).to.include(expected);
    }
    answer = ({ socket }) => void socket.destroy();
    expect(await cause(kubeconfig())).to.include('cannot be reached');
  });

  it('gives up on a server that is silent, or whose list never ends', async () => {
    for (answer of [() => undefined, () => [200, { kind: 'ServiceList', metadata: { continue: 'more' } }]])
      expect(await cause(kubeconfig(), { limitMs: 100 })).to.include('did not answer in 0.1s');
  });
});
