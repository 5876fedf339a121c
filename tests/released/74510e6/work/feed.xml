<rss version="2.0"><channel><title>News</title>
<item><guid>1</guid><title>First</title><pubDate>01 Mar 2025 09:00:00 GMT</pubDate></item>
<item><link>http://news.test/status</link><title>Down</title><pubDate>02 Mar 2025 09:00:00 GMT</pubDate></item>
</channel></rss>
