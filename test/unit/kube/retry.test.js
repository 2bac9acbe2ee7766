import { expect } from 'chai';
import fc from 'fast-check';
import { backoffMs, mayRetry, retryClassOf } from '../../../src/kube/retry.ts';

const refusal = (status, message = '') => ({ status, text: JSON.stringify({ kind: 'Status', message }) });
const fault = (code) => ({ status: 0, text: '', fault: { code } });

function retries(reply, state) {
  const trouble = retryClassOf(reply, { reached: true, justRestarted: false, ...state });
  let count = 0;
  while (count < 1000 && mayRetry(trouble, count)) count++;
  return count;
}

describe('retries', () => {
  for (const [what, expected, reply, state] of [
    ['a server that was never there', 2, fault('ECONNREFUSED'), { reached: false }],
    ['a server that never finished a handshake', 0, fault('ETIMEDOUT'), { reached: false }],
    ['a server that has gone away', 100, fault('ECONNREFUSED')],
    ['a response that does not come', 2, fault('ETIMEDOUT')],
    ['a bad certificate', 0, fault('CERT_HAS_EXPIRED')],
    ['a 429', 20, refusal(429)],
    ['a 500', 6, refusal(500)],
    ['a dead admission webhook', 1, refusal(500, 'failed calling webhook "a": refused')],
    [
      'a dead conversion webhook',
      1,
      refusal(429, 'storage is (re)initializing: conversion webhook for a failed'),
    ],
    ['a denial, whatever its code', 0, refusal(503, 'admission webhook "a" denied the request')],
    ['a 403', 0, refusal(403)],
    ['a 403 from a server that is starting', 6, refusal(403), { justRestarted: true }],
    ['a 401 with no other credential to try', 0, refusal(401)],
    ['a redirect', 0, refusal(302)],
  ]) {
    it(`are ${expected} for ${what}`, () => expect(retries(reply, state)).to.equal(expected));
  }

  it('wait for Retry-After, and then for a bounded time that chance decides', () => {
    fc.assert(
      fc.property(fc.nat(5000), fc.nat(1_000_000), (count, asked) => {
        const [least, most] = [0, 1].map(
          (random) => backoffMs(count, asked, random) - Math.min(asked, 30_000),
        );
        expect(least).to.be.at.least(50);
        expect(most)
          .to.equal(2 * least)
          .and.be.at.most(2000);
      }),
      { seed: 1 },
    );
  });
});
