// Stands in for the sandbox's imports, so that a project's tests can import its plugin.

const absent: Record<string, (...parameters: any[]) => any> = new Proxy(
  {},
  {
    get: (_, name) => () => {
      throw new Error(
        `the SDK's \`${String(name)}\` needs the sandbox; run it with \`trommel test\``,
      );
    },
  },
);

export default absent;
