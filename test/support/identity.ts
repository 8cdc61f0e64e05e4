// A JWKS server on loopback, and tokens signed with its keys.
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { mockServer } from './mock.ts';

export async function startIdentity() {
  const state = { keys: [], isDown: false, paths: [] };
  const url = await mockServer((request, response) => {
    state.paths.push(request.url);
    if (state.isDown) response.writeHead(500).end();
    else response.end(JSON.stringify({ keys: state.keys }));
  });
  let made = 0;
  /** Replaces the published keys with a new one, and gives a signer for it. */
  async function rotate(alg = 'RS256') {
    const { publicKey, privateKey } = await generateKeyPair(alg);
    const kid = `key-${made++}`;
    state.keys = [{ ...(await exportJWK(publicKey)), kid }];
    return async (claims) => {
      const token = new SignJWT({ preferred_username: 'curator', exp: Date.now() / 1000 + 600, ...claims });
      return { authorization: `Bearer ${await token.setProtectedHeader({ alg, kid }).sign(privateKey)}` };
    };
  }
  return { url, state, rotate, sign: await rotate(), flags: ['-j', `${url}/certs`, 'roles'] };
}
