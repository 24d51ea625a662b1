package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Debian's Chromium, headless. It can resolve no name, so it reaches nothing but loopback. */
public final class HeadlessBrowser implements AutoCloseable {
    private static final Path SCREENSHOTS = Path.of("target/screenshots");
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int MAX_TABS = 100;

    private final ChromeDriver driver;

    public HeadlessBrowser() {
        var options = new ChromeOptions()
                .setBinary("/usr/bin/chromium")
                .addArguments(
                        "--headless",
                        "--hide-scrollbars",
                        "--lang=en-US",
                        "--disable-dev-shm-usage",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        // The tests' own authority signs the nodes' certificates.
        options.setAcceptInsecureCerts(true);
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                        .build(),
                options);
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 1360, "height", 900, "deviceScaleFactor", 1, "mobile", false));
    }

    public void open(String url) {
        driver.get(url);
    }

    /** The page's text, without the navigation. One blank separates cells and lines. */
    public String text() {
        return run("return document.querySelector('main')?.innerText ?? ''")
                .toString()
                .replaceAll("\\s+", " ");
    }

    public void awaitText(String... parts) {
        eventually(() -> assertThat(text()).contains(parts));
    }

    void eventually(ThrowingRunnable assertion) {
        await().atMost(TIMEOUT).pollInSameThread().untilAsserted(assertion);
    }

    /** Follows a link by keyboard. */
    public void follow(String label) {
        tabTo(label);
        type(Keys.ENTER);
    }

    /** Presses Tab until the link, button or field with this accessible name has the focus. */
    void tabTo(String label) {
        for (int i = 0; i < MAX_TABS; i++) {
            type(Keys.TAB);
            if (driver.switchTo().activeElement().getAccessibleName().strip().equals(label)) {
                return;
            }
        }
        throw new AssertionError("The keyboard does not reach " + label + " in: " + text());
    }

    void type(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    Object run(String script) {
        return driver.executeScript(script);
    }

    /** Script errors, failed requests, and whatever the content security policy has stopped. */
    List<String> consoleErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Saves one picture in the light theme and one in the dark. */
    public void screenshot(String name) throws IOException {
        Files.createDirectories(SCREENSHOTS);
        for (String theme : List.of("dark", "light")) {
            driver.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
            Files.write(SCREENSHOTS.resolve(name + "-" + theme + ".png"), driver.getScreenshotAs(OutputType.BYTES));
        }
    }

    @Override
    public void close() {
        driver.quit();
    }
}
