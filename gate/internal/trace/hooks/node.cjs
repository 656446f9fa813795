// Tells the tracer the name of each variable that JavaScript looks up.
"use strict";
const { existsSync } = require("fs");

const report = (name) => existsSync("/dev/null/skillgate-variable=" + name);
let copying = [];

process.env = new Proxy(process.env, {
  ownKeys(env) {
    copying = Reflect.ownKeys(env).reverse();
    return Reflect.ownKeys(env);
  },
  get(env, name) {
    // A copy of the environment reads every name in order, and needs none.
    if (copying[copying.length - 1] === name) copying.pop();
    else if (typeof name === "string") report(name);
    return env[name];
  },
  has(env, name) {
    if (typeof name === "string" && !copying.includes(name)) report(name);
    return name in env;
  },
  set: (env, name, value) => Reflect.set(env, name, value),
});
report("");
