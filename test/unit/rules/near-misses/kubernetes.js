import { object } from '../world.js';

export default {
  endpoints: () => [
    {
      subject: object('Service', 'shop/web'),
      goes: [object('Endpoints', 'shop/web')],
      stays: [object('Endpoints', 'shop/web-2'), object('Endpoints', 'other/web')],
    },
    { subject: object('Service', 'shop/web', { gone: true }), stays: [object('Endpoints', 'shop/web')] },
  ],
};
