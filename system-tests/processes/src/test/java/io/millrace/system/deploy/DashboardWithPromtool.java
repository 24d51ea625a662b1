package io.millrace.system.deploy;

import com.google.gson.Gson;
import io.millrace.system.scripts.ScriptFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Evaluates the dashboard's queries with Prometheus's engine. Run by {@code -Ppromtool}, with promtool on the PATH. */
class DashboardWithPromtool extends ScriptFixture {
    @Test
    void everyQueryGivesDataFromALiveScrape() throws Exception {
        var input = new ArrayList<Map<String, String>>();
        // Each series grows from 0 by its scraped value every minute, so that counters have a rate.
        Dashboard.scrapeWorkingCluster(directory).forEach((series, value) -> {
            if (Double.isFinite(value)) {
                input.add(Map.of("series", series, "values", String.format(Locale.ROOT, "0+%fx10", value)));
            }
        });
        var checks = new ArrayList<Map<String, Object>>();
        for (Dashboard.Query query : Dashboard.queries()) {
            String expression = query.expression()
                    .replace("$job", "millrace")
                    .replace("$instance", ".*")
                    .replace("$__rate_interval", "5m");
            checks.add(Map.of(
                    "expr",
                    "count(" + expression + ") > bool 0",
                    "eval_time",
                    "10m",
                    "exp_samples",
                    List.of(Map.of("value", 1))));
        }
        // JSON is YAML too.
        Path cases = Files.writeString(
                directory.resolve("dashboard.test.yml"),
                new Gson()
                        .toJson(Map.of(
                                "tests",
                                List.of(Map.of("interval", "1m", "input_series", input, "promql_expr_test", checks)))));

        scripts.start("/usr/bin/env", "promtool test rules", cases).exits(0);
    }
}
