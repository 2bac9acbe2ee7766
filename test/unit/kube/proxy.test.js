import { expect } from 'chai';
import { proxyFor } from '../../../src/kube/proxy.ts';

const hostOf = (server, env) => proxyFor(new URL(server), undefined, env)?.host;

describe('proxyFor', () => {
  for (const [host, list, exempt] of [
    ['api.example.com', '', false],
    ['api.example.com', '*', true],
    ['api.example.com', 'other, EXAMPLE.com', true],
    ['api.example.com', '*.example.com', true],
    ['example.com', '.example.com', false],
    ['notexample.com', 'example.com', false],
    ['example.com', 'example.com:443', true],
    ['example.com:6443', 'example.com:443', false],
    ['10.1.2.3', '10.0.0.0/8', true],
    ['11.1.2.3', '10.0.0.0/8,10.0.0.0/99,2.3', false],
    ['[fd00::1]', 'fd00:0::1', true],
    ['[fd00::1]:6443', '[fd00::1]:6443', true],
    ['[fd00::1]', 'fd00::/8', true],
    ['localhost', '', true],
    ['[::1]', '', true],
  ]) {
    it(`${exempt ? 'bypasses' : 'uses'} the proxy for ${host} under NO_PROXY=${list}`, () => {
      const env = { HTTPS_PROXY: 'proxy:3128', NO_PROXY: list };
      expect(hostOf(`https://${host}`, env)).to.equal(exempt ? undefined : 'proxy:3128');
    });
  }

  it("reads the variable for the server's scheme, in capitals first", () => {
    expect(hostOf('https://a', { HTTPS_PROXY: 'upper', https_proxy: 'lower' })).to.equal('upper');
    expect(hostOf('https://a', { https_proxy: 'lower', HTTP_PROXY: 'plain' })).to.equal('lower');
    expect(hostOf('http://a', { HTTPS_PROXY: 'secure' })).to.equal(undefined);
  });

  it('refuses an unknown scheme without showing the password', () => {
    expect(() => hostOf('https://a', { HTTPS_PROXY: 'ftp://me:secret@proxy' })).to.throw(
      /^HTTPS_PROXY is not the URL of a proxy$/,
    );
  });
});
