package io.millrace.system.deploy;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.Yaml;

/** The services of deploy/compose.yaml, with each container's ports and volume put on this machine. */
final class ComposeFile {
    private static final Pattern ADDRESS = Pattern.compile("(?<=@|://)([\\w-]*):(\\d+)");

    private final JsonObject services;
    private final Map<String, Integer> loopbackPorts = new HashMap<>();

    ComposeFile() throws IOException {
        Object file = new Yaml().load(Files.readString(Path.of("../../deploy/compose.yaml")));
        services = new Gson().toJsonTree(file).getAsJsonObject().getAsJsonObject("services");
    }

    Set<String> services() {
        return services.keySet();
    }

    /** Where a program on the host reaches the service's published port. */
    String publishedAddress(String service) {
        return loopback(service, entry(service, "ports").get(2));
    }

    Map<String, String> environment(String service, Path volumes) {
        List<String> volume = entry(service, "volumes");
        var environment = new HashMap<String, String>();
        services.getAsJsonObject(service)
                .getAsJsonObject("environment")
                .asMap()
                .forEach((name, value) -> environment.put(
                        name,
                        ADDRESS.matcher(value.getAsString())
                                .replaceAll(address -> translate(service, address.group(1), address.group(2)))
                                .replace(
                                        volume.get(1),
                                        volumes.resolve(volume.get(0)).toString())));
        return environment;
    }

    private String translate(String service, String host, String port) {
        if (host.equals("localhost")) {
            return services().stream()
                    .filter(each -> entry(each, "ports").get(1).equals(port))
                    .map(this::publishedAddress)
                    .findAny()
                    .orElseThrow();
        }
        return loopback(host.isEmpty() ? service : host, port);
    }

    private String loopback(String service, String port) {
        return "127.0.0.1:" + loopbackPorts.computeIfAbsent(service + ":" + port, unused -> FreePorts.next());
    }

    /** The parts of the first item of one of the service's lists. */
    private List<String> entry(String service, String list) {
        return List.of(services.getAsJsonObject(service)
                .getAsJsonArray(list)
                .get(0)
                .getAsString()
                .split(":"));
    }
}
