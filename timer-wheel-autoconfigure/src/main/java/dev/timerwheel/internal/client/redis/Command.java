package dev.timerwheel.internal.client.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One call of a method of Spring Data's connection. A repeat of it is equal. */
@SuppressWarnings("ArrayRecordComponent") // compared deeply
record Command(String name, @Nullable Object[] arguments) {

    /** The methods that change no data. One that is unknown counts as a write. */
    private static final Pattern READ = Pattern.compile("get(?!Set|Del|Ex|Native).*|mGet|strLen|bit(Count|Pos)|pfCount"
            + "|exists|type|keys|scan|randomKey|dump|(h|hp|p)?[tT]tl|dbSize|info|time|ping|echo|scriptExists"
            + "|[hlsxz](Get|GetAll|MGet|Len|StrLen|Keys|Vals|Exists|Scan|Card|(Lex)?Count|Index|Pos|M?IsMember|Members"
            + "|M?Score|(Rev)?Rank|Rand.*|(Rev)?Range(?!Store).*|(Diff|Inter|Union)(WithScores)?|Read|Pending|Info.*)"
            + "|geo(Dist|Hash|Pos|Search|Radius.*)"
            + "|select|watch|unwatch|multi|discard|(open|close)Pipeline|hasNext|next");

    private static final Map<String, Boolean> WRITES = new ConcurrentHashMap<>();

    boolean writes() {
        return WRITES.computeIfAbsent(name, method -> !READ.matcher(method).matches());
    }

    /** Returns whether this takes or releases the lock of a locking {@code RedisCacheWriter}. */
    boolean isOnCacheLock() {
        Object first = name.equals("set") || name.equals("del") ? arguments[0] : null;
        Object only = first instanceof byte[][] keys && keys.length == 1 ? keys[0] : first;
        return only instanceof byte[] key && new String(key, ISO_8859_1).endsWith("~lock");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Command that && name.equals(that.name) && Arrays.deepEquals(arguments, that.arguments);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }
}
