import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { LIMITS, MIB } from '../../../src/files/source.ts';
import { download, DOWNLOAD_LIMIT_MS } from '../../../src/targets/download.ts';
import { redirect, startWebServer, WEB_HOST } from '../../support/web.js';

const TEXT = 'kind: ConfigMap\n';
const basic = (login) => `Basic ${btoa(login)}`;
const gzipped = (bytes) => (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(bytes);

describe('a download', () => {
  const started = [];
  const track = (thing) => (started.push(thing), thing);
  const serve = async (...args) => track(await startWebServer(...args));
  afterEach(() => started.splice(0).forEach((thing) => thing.stop()));

  const failure = (address, env = {}, limitMs = undefined) =>
    download(address, env, limitMs).then(
      () => expect.fail(`${address} was downloaded`),
      ({ message, suggestions }) => [message, ...suggestions].join('\n'),
    );

  it('follows redirects, and gives a login only to the server that it is for', async () => {
    const other = await serve({ '/c': gzipped(gzipSync(TEXT)) });
    const first = await serve({ '/a': redirect('/b'), '/b': redirect(`${other.url}/c`) });
    const source = await download(`http://me:p%2Fw@127.0.0.1:${first.port}/a?token=t`, {});

    expect(source).to.deep.equal({ name: `http://REDACTED@127.0.0.1:${first.port}/a?REDACTED`, text: TEXT });
    expect(
      [...first.requests, ...other.requests].map(({ url, headers }) => [url, headers.authorization]),
    ).to.deep.equal([
      ['/a?token=t', basic('me:p/w')],
      ['/b', basic('me:p/w')],
      ['/c', undefined],
    ]);
  });

  it('chooses the proxy anew at each redirect', async () => {
    const far = `http://${WEB_HOST}/a`;
    const web = await serve({ '/start': redirect(far) });
    const proxy = await serve({ '/a': TEXT });

    await download(`${web.url}/start`, { http_proxy: `me:pw@127.0.0.1:${proxy.port}` });
    expect(proxy.requests.map(({ url, headers }) => [url, headers['proxy-authorization']])).to.deep.equal([
      [far, basic('me:pw')],
    ]);
    expect(web.requests[0].headers).to.not.have.property('proxy-authorization');
  });

  it("names a proxy that refuses, without the proxy's login", async () => {
    const proxy = await serve({ '/a': (response) => response.writeHead(407).end() });
    proxy.server.on('connect', (_, socket) => socket.end('HTTP/1.1 407 Who\r\n\r\n'));
    const address = `http://me:hunter2@127.0.0.1:${proxy.port}`;
    for (const scheme of ['http', 'https']) {
      expect(await failure(`${scheme}://${WEB_HOST}/a`, { HTTP_PROXY: address, HTTPS_PROXY: address }))
        .to.include(`through the proxy 127.0.0.1:${proxy.port}`)
        .and.include('407')
        .and.not.include('hunter2');
    }
  });

  // Half of a name can be the name of another object.
  const cutShort = (headers) => (response) =>
    response.writeHead(200, headers).write(TEXT, () => response.socket.end());
  const faults = {
    'a missing file': [undefined, 'the answer was 404 Not Found'],
    'a refusal': [(response) => response.writeHead(403, 'hunter2').end(), 'never sent'],
    'a part of a file': [(response) => response.writeHead(206).end(TEXT), 'the answer was 206'],
    'a loop': [redirect('?signature=hunter2'), 'it keeps redirecting'],
    'a redirect to no web server': [redirect('data:,hunter2'), 'scheme'],
    'a redirect to no URL': [redirect('http://[hunter2'), 'Invalid URL'],
    'a web page': ['\n<!DOCTYPE html>', '/org/repo/raw/main/a.yaml?REDACTED'],
    'too few bytes': [cutShort({ 'content-length': 99 }), 'cut short'],
    'a missing last chunk': [cutShort({}), 'cut short'],
    'a missing last chunk before a close': [cutShort({ connection: 'close' }), 'cut short'],
    'bad gzip': [gzipped(TEXT), 'damaged'],
  };
  for (const [fault, [page, words]] of Object.entries(faults)) {
    it(`reports ${fault}, without the URL's secrets`, async () => {
      const path = '/org/repo/blob/main/a.yaml';
      const { port } = await serve({ [path]: page });
      expect(await failure(`http://me:hunter2@127.0.0.1:${port}${path}?token=hunter2`))
        .to.include(`Cannot download http://REDACTED@127.0.0.1:${port}${path}?REDACTED: `)
        .and.include(words)
        .and.not.include('hunter2');
    });
  }

  it('gives up on a server that never answers, or never finishes', async () => {
    const { url } = await serve({ '/silent': () => {}, '/slow': (response) => response.write(TEXT) });
    for (const path of ['/silent', '/slow'])
      expect(await failure(url + path, {}, 100)).to.include('it took more than 0.1s');
  });

  it('counts the size after decompression', async () => {
    const members = Array(LIMITS.jsonBytes / MIB + 1).fill(gzipSync(Buffer.alloc(MIB, ' ')));
    const { url } = await serve({ '/a': gzipped(Buffer.concat(members)) });
    expect(await failure(`${url}/a`)).to.include('is larger than 256 MiB');
  });

  it('has the limits that the docs state', async () => {
    const { url, requests } = await serve({ '/a': redirect('/a') });
    await failure(`${url}/a`);
    expect(readFileSync(new URL('../../../docs/flags.md', import.meta.url), 'utf8'))
      .to.include(`| ${DOWNLOAD_LIMIT_MS / 1000} s for each URL`)
      .and.include(`| Up to ${requests.length - 1}.`);
  });
});
