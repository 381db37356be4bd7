// A plain APNs sender on Node's http2: one connection, one signed token, and 1,000 pushes under way.
// Usage: node push.mjs URL ROOTS KEY COUNT DISTINCT
import { sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect } from "node:http2";

const [url, roots, keyFile, count, distinct] = process.argv.slice(2);
const start = performance.now();
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const claims = { iss: "DEF123GHIJ", iat: Math.floor(Date.now() / 1000) };
const signed = `${encoded({ alg: "ES256", kid: "ABC123DEFG" })}.${encoded(claims)}`;
const signature = sign("sha256", Buffer.from(signed), { key: readFileSync(keyFile), dsaEncoding: "ieee-p1363" });
const authorization = `bearer ${signed}.${signature.toString("base64url")}`;
const payload = Buffer.from(JSON.stringify({ aps: { alert: { body: "High water is at 6:40", title: "Tides" } } }));
const session = connect(url, { ca: readFileSync(roots), peerMaxConcurrentStreams: 1, maxSessionMemory: 100 });
const total = Number(count);
let [sent, ended, accepted] = [0, 0, 0];

function sendNext() {
    if (sent === total) return;
    const stream = session.request({
        ":method": "POST",
        ":path": `/3/device/${(sent++ % Number(distinct)).toString(16).padStart(64, "0")}`,
        "apns-topic": "com.example.app",
        "apns-push-type": "alert",
        "apns-priority": "10",
        authorization,
    });
    stream.on("response", (headers) => (accepted += headers[":status"] === 200));
    stream.on("close", () => {
        if (++ended < total) return sendNext();
        console.log(JSON.stringify({ accepted, seconds: (performance.now() - start) / 1000 }));
        session.close();
    });
    stream.resume().end(payload);
}

for (let index = 0; index < 1000; index++) sendNext();
