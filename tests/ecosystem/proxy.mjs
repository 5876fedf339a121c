// Adds the token, which the conformance suite cannot send. Prints its own port.

import http from "node:http";

const proxy = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${process.env.TROMMEL_MCP_TOKEN}` };
  const onward = http.request(process.argv[2], { method: request.method, headers }, (answer) => {
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(response);
  });
  request.pipe(onward);
});
proxy.listen(0, "127.0.0.1", () => console.log(String(proxy.address().port)));
