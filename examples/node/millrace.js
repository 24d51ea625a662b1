// Stubs made from the .proto files at run time. Any broker takes any call, so there is no other client code.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const protos = fileURLToPath(new URL("../../clients/api/src/main/protobuf", import.meta.url));

const files = ["record", "group", "queue"].map((name) => `millrace/v1/${name}_service.proto`);

const definitions = protoLoader.loadSync(files, {
  includeDirs: [protos],
  longs: String, // Offsets have 64 bits, which a Number cannot hold.
  defaults: true,
  oneofs: true,
});

/**
 * @param {"RecordService" | "GroupService" | "QueueService"} service
 * @param {string} broker its host:port
 * @returns {any} a stub with one method for each rpc
 */
export function connect(service, broker) {
  const Stub = /** @type {any} */ (grpc.loadPackageDefinition(definitions)).millrace.v1[service];
  return new Stub(broker, grpc.credentials.createInsecure());
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}
