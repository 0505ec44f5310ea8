package dev.timerwheel.sample;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.web.util.HtmlUtils;

/** The code that the home page shows is the code that runs. */
class HomePageCodeTest {

    private static final Path SOURCES = Path.of("src/main/java/dev/timerwheel/sample");
    private static final Path RESOURCES = Path.of("src/main/resources");
    private static final Pattern EXCERPT = Pattern.compile("<pre data-source=\"(.+?)\">(.+?)</pre>", Pattern.DOTALL);

    @Test
    void eachDemonstrationShowsAnExcerptOfTheFileThatItNames() throws IOException {
        String page = Files.readString(RESOURCES.resolve("static/index.html"));
        List<MatchResult> excerpts = EXCERPT.matcher(page).results().toList();

        assertThat(excerpts).isNotEmpty().hasSize(page.split("<section", -1).length - 1);
        for (MatchResult excerpt : excerpts) {
            String name = excerpt.group(1);
            String source = Files.readString((name.endsWith(".java") ? SOURCES : RESOURCES).resolve(name));
            String shown = HtmlUtils.htmlUnescape(excerpt.group(2).replaceAll("</?b>", ""));
            assertThat(withoutIndents(source)).as(name).containsSubsequence(shown.split("\n?…\n?|\n\n", -1));
        }
    }

    private static String withoutIndents(String source) {
        return source.lines().map(String::strip).collect(joining("\n"));
    }
}
