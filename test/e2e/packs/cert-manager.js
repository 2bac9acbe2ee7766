import { expect } from 'chai';
import { builder, customType, Deployment, Secret } from '../../support/index.js';
import { expectOutcome, impactsIn } from './checks.js';
import { startWorkload, keptIn, recreating } from './scene.js';

const Ingress = builder('networking.k8s.io/v1', 'Ingress');
const Issuer = customType('cert-manager.io', 'Issuer');
const Certificate = customType('cert-manager.io', 'Certificate');
const Request = customType('cert-manager.io', 'CertificateRequest');
const Order = customType('acme.cert-manager.io', 'Order');
const Challenge = customType('acme.cert-manager.io', 'Challenge');
const FINALIZER = 'acme.cert-manager.io/finalizer';

export const title = 'cert-manager';
export const crds = [Issuer, Certificate, Request, Order, Challenge];

export function tests(cluster) {
  const { api } = cluster;

  it('starts no new ACME order, lets a Challenge remove its DNS record, and leaves the issued Secret', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    await startWorkload(api, Deployment, 'cert-manager', {
      namespace: system,
      labels: { 'app.kubernetes.io/name': 'cert-manager', 'app.kubernetes.io/component': 'controller' },
    });
    const [ingress, issuer, token, issued] = await api.createAll([
      Ingress('shop', { namespace, spec: { rules: [{ host: 'shop.example.com' }] } }),
      Issuer('acme', { namespace }),
      Secret('dns-token', { namespace }),
      Secret('shop-tls', { namespace }),
    ]);
    const issuerRef = { name: 'acme' };
    const solver = { dns01: { cloudflare: { apiTokenSecretRef: { name: 'dns-token', key: 'token' } } } };
    const steps = [
      [Certificate, { spec: { issuerRef, secretName: 'shop-tls' } }],
      [Request, {}],
      [Order, {}],
      [Challenge, { finalizers: [FINALIZER], spec: { issuerRef, solver } }],
    ];
    // As in 1.16, no controller looks at the deletion timestamp of the object that it works for.
    const chain = [ingress];
    for (const [type, fields] of steps) {
      const childOf = (controller) => type('shop', { controller, ...fields });
      const owner = chain.at(-1);
      chain.push(await api.create(childOf(owner)));
      await recreating(cluster, owner, (latest) => [childOf(latest)], { namespace, watches: [type] });
    }
    const dns = await cluster.finalizer(Challenge, FINALIZER, { needs: [token, issuer] });
    const order = await cluster.record([Ingress, Secret, ...crds], { namespace });

    const uninstall = await cluster.run(`deployment/cert-manager -n ${system} -y -o json`, {
      exit: 3,
    });
    expect(impactsIn(uninstall.json)).to.deep.equal(['Deployment/cert-manager < Challenge/shop']);
    const { json } = await cluster.run(
      `ingresses.networking.k8s.io/shop issuer/acme secret/dns-token -n ${namespace} -y -o json`,
      { exit: 0 },
    );

    await expectOutcome(cluster, order, { gone: [...chain, issuer, token], untouched: [issued] });
    expect(order.that('created')).to.deep.equal([]);
    expect(dns.stranded).to.deep.equal([]);
    order.assertOrder([chain.at(-1), 'gone'], [[issuer, token], 'marked']);
    expect(keptIn(json)).to.deep.equal(['Secret/shop-tls']);
  });
}
