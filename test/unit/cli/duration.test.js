import { expect } from 'chai';
import fc from 'fast-check';
import { parseDuration } from '../../../src/cli/duration.ts';

describe('durations', () => {
  it('adds up any hours, minutes, seconds and milliseconds', () => {
    const amount = fc.nat(9999);
    fc.assert(
      fc.property(amount, amount, amount, amount, (h, m, s, ms) => {
        expect(parseDuration(`${h}h${m}m${s}s${ms}ms`)).to.equal(((h * 60 + m) * 60 + s) * 1000 + ms);
      }),
      { seed: 5 },
    );
  });

  it('takes days of 24 hours, alone or with other units', () => {
    const HOUR = 3_600_000;
    expect(['3d', '1.5d', '1d12h', '0d'].map(parseDuration)).to.deep.equal([
      72 * HOUR,
      36 * HOUR,
      36 * HOUR,
      0,
    ]);
    for (const text of ['d', '3D', '3 d', '3days', '-3d'])
      expect(parseDuration(text), text).to.equal(undefined);
  });

  it('takes fractions and a sign, and never rounds down to 0', () => {
    expect(['.5s', '1.s', '+1m', '0', '1ns', '2000µs'].map(parseDuration)).to.deep.equal([
      500, 1000, 60_000, 0, 1, 2,
    ]);
  });

  it('refuses what Go refuses, and negative times', () => {
    for (const text of ['', '5', 's', '.s', '1w', '1h 5m', '1H', '1m30', '1e3s', '-1s', '9999999h']) {
      expect(parseDuration(text), text).to.equal(undefined);
    }
  });
});
