import { mock } from 'node:test';
import { expect } from 'chai';
import { Requester } from '../../../src/kube/requester.ts';

const SILENCE = { status: 0, text: '', fault: { code: 'ETIMEDOUT', message: 'no answer' } };
const BUSY = { status: 429, text: '' };
const SUCCESS = { status: 200, text: '{}' };
const request = { method: 'GET', path: '/' };

describe('the requester', () => {
  let now;
  let replies;
  let requester;

  beforeEach(() => {
    now = 0;
    mock.method(performance, 'now', () => now);
    const transport = {
      reached: true,
      closed: new AbortController().signal,
      credential: () => ({}),
      send: () => ({ reply: Promise.resolve(replies.shift()), cancel() {} }),
    };
    requester = new Requester(transport, { concurrency: 1 });
  });
  afterEach(() => mock.restoreAll());

  async function failAt(ms) {
    now = ms;
    replies = [SILENCE, SILENCE, SILENCE];
    expect((await requester.ask(request)).fault).to.equal(SILENCE.fault);
    return 3 - replies.length;
  }

  it('gives a request one try once an outage has lasted 90 s', async () => {
    expect([await failAt(0), await failAt(50_000), await failAt(100_000)]).to.deep.equal([3, 3, 1]);
  });

  it('retries again when the last sign of an outage is long past', async () => {
    await failAt(0);
    now = 95_000;
    replies = [BUSY, SUCCESS];
    expect((await requester.ask(request)).status).to.equal(200);
  });
});
