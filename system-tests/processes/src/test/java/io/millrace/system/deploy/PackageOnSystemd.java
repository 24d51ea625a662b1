package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.scripts.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Debian package and its units, on machines of their own. Run by {@code -Psystemd}. */
class PackageOnSystemd {
    private static final String INSTALL = "dpkg --install millrace_*_all.deb";
    private static final String READ = "kcat -b localhost:9092 -t orders -C -e -q";

    @TempDir
    Path directory;

    @AutoClose
    SystemdContainers containers;

    @Test
    void itInstallsServesUpgradesAndIsRemoved() throws IOException {
        boot(1);
        run(INSTALL);
        assertThat(run("stat -c '%U %a' /var/lib/millrace")).isEqualTo("millrace 750");
        run("echo num.partitions=7 >>/etc/millrace/server.properties");
        formatAndStartAsTheSettingsSay();
        // With no wait, since systemd has been told that it is ready.
        run("curl --fail --silent localhost:9092/health/ready");
        run("echo flour | kcat -b localhost:9092 -t orders -P");
        assertThat(run(READ)).isEqualTo("flour");
        // No machine gets more than its host allows.
        assertThat(maxOpenFiles(property("MainPID"))).isEqualTo(Math.min(262_144, maxOpenFiles("1")));
        assertThat(run("journalctl -u millrace -p info..info -o cat")).containsPattern("(?m)^\\D.*is ready");
        assertThat(run("journalctl -u millrace -p warning -o cat")).isEmpty();

        String before = property("MainPID");
        run("""
                dpkg-deb --raw-extract millrace_*_all.deb next
                sed -i 's/^Version: .*/Version: 999/' next/DEBIAN/control
                dpkg-deb -Znone --build next next.deb
                dpkg --install next.deb
                """);
        assertThat(run("dpkg-query --show millrace")).endsWith("999");
        assertThat(property("MainPID")).isEqualTo(before);
        run("systemctl restart millrace");
        assertThat(run("tail -n 1 /etc/millrace/server.properties")).isEqualTo("num.partitions=7");
        assertThat(run(READ)).isEqualTo("flour");

        run("dpkg --remove millrace");
        assertThat(run("journalctl -u millrace -o cat | grep -c 'has stopped'")).isEqualTo("2");
        run("test ! -e /usr/share/millrace; test ! -e /usr/bin/millrace; test -f /etc/millrace/server.properties");
        run("dpkg --purge millrace; test ! -e /etc/millrace");
        run(INSTALL + "; systemctl start millrace");
        assertThat(run(READ)).isEqualTo("flour");
    }

    @Test
    void theUnitsAreHardenedAndRestartAfterACrashAlone() throws IOException {
        boot(1);
        run(INSTALL);
        for (String unit : List.of("millrace.service", "millrace@second.service")) {
            assertThat(run("systemd-analyze verify " + unit)).isEmpty();
            run("systemd-analyze security --threshold=29 " + unit);
        }
        expectRefusal("kafka-storage.sh format");

        formatAndStartAsTheSettingsSay();
        run("systemctl kill --signal=KILL millrace");
        await().atMost(Scripts.TIMEOUT)
                .until(() -> property("NRestarts").equals("1")
                        && property("ActiveState").equals("active"));

        run("""
                sed 's/^process.roles=.*/process.roles=broker/; s/^node.id=1/node.id=2/; s|/data$|/second|
                     s|^listeners=.*|listeners=PLAINTEXT://localhost:9192|' /etc/millrace/server.properties >/etc/millrace/second.properties
                id=$(sed -n 's/^cluster.id=//p' /var/lib/millrace/data/meta.properties)
                runuser -u millrace -- kafka-storage.sh format -t "$id" -c /etc/millrace/second.properties
                systemctl start millrace@second
                """);
        assertThat(run("kcat -b localhost:9192 -L")).contains("2 brokers");
        run("systemctl stop millrace@second; systemctl stop millrace");
        assertThat(property("Result")).isEqualTo("success");

        run("chown root /var/lib/millrace/data");
        expectRefusal("chown");
        run("chown millrace /var/lib/millrace/data; mv /var/lib/millrace/data /srv/data");
        run("echo log.dirs=/srv/data >>/etc/millrace/server.properties");
        expectRefusal("ReadWritePaths");
        run("echo num.partitions=three >>/etc/millrace/server.properties");
        expectRefusal("num.partitions");
        run("echo KAFKA_HEAP_OPTS=-Xmx1giga >>/etc/millrace/server.env");
        expectRefusal("KAFKA_HEAP_OPTS");
    }

    @Test
    void theManualLeadsFromThreeEmptyMachinesToACluster() throws IOException {
        List<String> steps = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(Path.of("../../docs/install.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
        boot(3);
        for (int number = 1; number <= 3; number++) {
            containers.run(number, steps.get(0));
        }
        String choices = steps.get(2).replace("the-id-from-step-2", run(steps.get(1)));
        for (int number = 1; number <= 3; number++) {
            String own = choices.replace("NODE_ID=1 THIS_HOST=host1", "NODE_ID=" + number + " THIS_HOST=host" + number);
            containers.run(number, own + steps.get(3));
        }
        containers.awaitSuccess(1, steps.get(4));
        assertThat(run("curl --fail --silent http://host2:9092/")).contains("<title>Millrace");
        assertThat(run("curl --fail --silent http://host3:9092/metrics")).contains("millrace_active_brokers 3.0");

        run("kafka-topics.sh --bootstrap-server host1:9092 --create --topic orders --replica-assignment 2:3:1");
        run("echo flour | kcat -b host1:9092 -t orders -P");
        containers.run(2, "systemctl stop millrace");
        // A broker that had only died would be fenced.
        assertThat(run("curl --silent 'http://host1:9092/console/tree?path=brokers&path=ids&path=2'"))
                .contains("STOPPED");
        assertThat(run("kcat -b host1:9092 -L -t orders")).contains("leader 3");
        assertThat(run(READ)).isEqualTo("flour");
    }

    private void boot(int count) throws IOException {
        containers = new SystemdContainers(directory, count);
        for (int number = 1; number <= count; number++) {
            containers.copy(number, BuiltPackages.matching("millrace_*_all.deb"));
        }
    }

    private void formatAndStartAsTheSettingsSay() throws IOException {
        run(run("sed -n 's/^#   //p' /etc/millrace/server.properties"));
    }

    private void expectRefusal(String remedy) throws IOException {
        assertThat(containers.attempt(1, "systemctl start millrace").exitCode()).isNotZero();
        // A unit that waits to be restarted would be "activating".
        assertThat(property("ActiveState")).isEqualTo("failed");
        assertThat(property("ExecMainStatus")).isEqualTo("78");
        assertThat(run("journalctl --sync; journalctl -o cat -p err _PID=" + property("ExecMainPID")))
                .hasLineCount(1)
                .contains(remedy);
    }

    private long maxOpenFiles(String pid) throws IOException {
        return Long.parseLong(run("awk '/open files/ { print $5 }' /proc/" + pid + "/limits"));
    }

    private String property(String name) throws IOException {
        return run("systemctl show millrace --value --property=" + name);
    }

    private String run(String script) throws IOException {
        return containers.run(1, script);
    }
}
