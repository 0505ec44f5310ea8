package dev.timerwheel.internal.client;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ConcurrentLruCache;

/** Tells a read from a write by its text, since the method that runs it does not: a query may be an insert. */
public final class SqlText {

    /** MySQL and MariaDB run what is in a comment that begins with an exclamation mark. */
    private static final String COMMENT = "--[^\\n]*+|/\\*(?!M?!).*?\\*/";

    private static final Pattern QUERY =
            Pattern.compile("(?is)(?>[\\s(]++|" + COMMENT + ")*+(?:select|with|values|table|show|explain|describe)\\b");

    /** A quote that stands alone as a token is never closed. */
    private static final Pattern TOKEN = Pattern.compile("(?s)" + COMMENT
            + "|'[^']*+'|(?<word>[\\p{L}_][\\p{L}\\w.$]*+|\"[^\"]*+\"|`[^`]*+`)(?<call>\\s*+\\()?" + "|;\\s*+\\S|\\S");

    private static final Set<String> WRITES = words("insert update delete merge into ' \" `");

    /** What follows one of these, with a parenthesis, is a type or an alias with its columns. */
    private static final Set<String> BEFORE_ALIAS = words("as with recursive )");

    /** Keywords, types and built-in functions. Any other function may write. No rollback undoes a sequence's step. */
    private static final Set<String> HARMLESS = words("""
            select from where and or not in exists any all some as on using join lateral by having over filter group
            union intersect except values case when then else between like ilike is distinct limit offset first next top
            row array materialized explain rollup cube sets index of zone against match interval
            cast convert char varchar decimal numeric timestamp time date datetime
            count sum avg min max every bool_and bool_or stddev variance percentile_cont percentile_disc array_agg
            string_agg group_concat listagg row_number rank dense_rank ntile lag lead first_value last_value
            coalesce nullif ifnull isnull nvl if greatest least abs ceil ceiling floor round trunc mod power sqrt exp ln
            log sign rand random lower upper length char_length character_length octet_length concat concat_ws substr
            substring trim ltrim rtrim left right lpad rpad replace repeat reverse position locate instr strpos
            split_part format md5 regexp_replace regexp_like to_char to_date to_number to_timestamp now
            current_timestamp localtimestamp clock_timestamp curdate extract date_trunc date_part date_add date_sub
            date_format dateadd datediff timestampadd timestampdiff age year month day hour minute second
            unnest cardinality array_length generate_series system_range to_tsvector to_tsquery plainto_tsquery ts_rank
            to_json to_jsonb row_to_json json_agg jsonb_agg json_build_object jsonb_build_object json_object json_array
            json_arrayagg json_extract json_unquote json_value json_contains jsonb_array_elements
            version database current_database current_schema current_setting connection_id pg_backend_pid
            last_insert_id nextval currval uuid gen_random_uuid sleep pg_sleep benchmark""");

    private static final ConcurrentLruCache<String, Boolean> QUERIES =
            new ConcurrentLruCache<>(256, SqlText::onlyReads);

    private SqlText() {}

    /** Returns whether the text is certain to change no data. It may still lock rows. */
    public static boolean isRead(@Nullable String sql) {
        return sql != null && (sql.startsWith("select ") || QUERY.matcher(sql).lookingAt()) && QUERIES.get(sql);
    }

    private static boolean onlyReads(String query) {
        String previous = "";
        for (Matcher token = TOKEN.matcher(query.toLowerCase(Locale.ROOT)); token.find(); ) {
            boolean call = token.group("call") != null;
            String text = call ? token.group("word") : token.group();
            boolean lock = text.equals("update") && (previous.equals("for") || previous.equals("key"));
            if ((WRITES.contains(text) && !lock)
                    || (text.startsWith(";") && text.length() > 1)
                    || (call && !HARMLESS.contains(text) && !BEFORE_ALIAS.contains(previous))) {
                return false;
            }
            previous = call ? "(" : text;
        }
        return true;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }
}
