// A tunnel through a SOCKS5 proxy, by RFC 1928, with the passwords of RFC 1929.
import type { Socket } from 'node:net';
import { parseIp } from '../../base/ip.ts';
import type { Address } from './destination.ts';

const VERSION = 5;
const [NO_AUTHENTICATION, PASSWORD] = [0, 2];
const CONNECT = 1;
const [IPV4, NAME, IPV6] = [1, 3, 4];

function take(socket: Socket, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error('the SOCKS proxy closed the connection'));
    function attempt(): void {
      const bytes: Buffer | null = socket.read(count);
      if (!bytes) return;
      socket.off('readable', attempt).off('close', fail);
      if (bytes.length < count) fail();
      else resolve(bytes);
    }
    socket.on('readable', attempt).on('close', fail);
    attempt();
  });
}

function counted(text: string): Buffer {
  const bytes = Buffer.from(text);
  if (bytes.length > 255) throw new Error('a name or password is too long for a SOCKS proxy');
  return Buffer.concat([Buffer.of(bytes.length), bytes]);
}

function encodeHost(host: string): Buffer {
  const ip = parseIp(host);
  if (!ip) return Buffer.concat([Buffer.of(NAME), counted(host)]);
  const [type, digits] = ip.family === 'IPv4' ? [IPV4, 8] : [IPV6, 32];
  return Buffer.concat([Buffer.of(type), Buffer.from(ip.value.toString(16).padStart(digits, '0'), 'hex')]);
}

export async function openSocksTunnel(socket: Socket, [user, password = '']: string[], { host, port }: Address): Promise<void> {
  socket.write(user ? Buffer.of(VERSION, 2, NO_AUTHENTICATION, PASSWORD) : Buffer.of(VERSION, 1, NO_AUTHENTICATION));
  const [, method] = await take(socket, 2);
  if (method === PASSWORD && user) {
    socket.write(Buffer.concat([Buffer.of(1), counted(user), counted(password)]));
    if ((await take(socket, 2))[1] !== 0) throw new Error('the SOCKS proxy refused the user name and password');
  } else if (method !== NO_AUTHENTICATION) {
    throw new Error('the SOCKS proxy wants credentials: put them in its URL');
  }
  socket.write(Buffer.concat([Buffer.of(VERSION, CONNECT, 0), encodeHost(host), Buffer.of(port >> 8, port & 255)]));
  const [, status, , type, first = 0] = await take(socket, 5);
  if (status !== 0) throw new Error(`the SOCKS proxy did not connect to ${host}: its code is ${status}`);
  // The rest of the proxy's own address, and its port.
  await take(socket, (type === NAME ? first : type === IPV4 ? 3 : 15) + 2);
}
